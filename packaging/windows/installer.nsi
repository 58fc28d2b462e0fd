; Per user, without administrator rights. build.sh defines VERSION, APP, ICON and OUTPUT.
; The user's data is in %LOCALAPPDATA%\hermes-tray, which nothing here touches.
!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define NAME "Hermes Tray"
!define COMMAND "$INSTDIR\hermes-tray.exe"
!define TRAY "$INSTDIR\hermes-tray-gui.exe"
; The folder is on PATH, where a plain "uninstall" would be a trap.
!define UNINSTALLER "$INSTDIR\uninstall-hermes-tray.exe"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\HermesTray"
!define TRAY_WAS_RUNNING 10

Name "${NAME}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
BrandingText "${NAME} ${VERSION}"
AllowSkipFiles off
!ifdef SIGN
  !uninstfinalize 'bash sign.sh "%1"' = 0
!endif

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${TRAY}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString TooOld ${LANG_ENGLISH} "${NAME} needs Windows 10 or later."
LangString TooOld ${LANG_SIMPCHINESE} "${NAME} 需要 Windows 10 或更高版本。"
LangString InUse ${LANG_ENGLISH} "${NAME} is still running. Quit it, then try again."
LangString InUse ${LANG_SIMPCHINESE} "${NAME} 仍在运行。请先退出，然后重试。"
LangString NoPath ${LANG_ENGLISH} "The hermes-tray command could not be added to PATH."
LangString NoPath ${LANG_SIMPCHINESE} "无法将 hermes-tray 命令添加到 PATH。"

Var StopStatus

; The steps are in windows_steps.py.
!macro Step NAME_OF_STEP STATUS
  nsExec::ExecToLog /TIMEOUT=60000 '"${COMMAND}" --installer-step ${NAME_OF_STEP}'
  Pop ${STATUS}
!macroend

!macro AnnouncePath
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

!macro DeleteProgram FILE
  ${Do}
    Delete "${FILE}"
    ${IfNot} ${FileExists} "${FILE}"
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONSTOP "$(InUse)" /SD IDCANCEL IDRETRY`
      Abort
    ${EndIf}
  ${Loop}
!macroend

; Libraries of an older version must not stay behind among the new ones.
!macro RemoveApp
  !insertmacro DeleteProgram "${TRAY}"
  !insertmacro DeleteProgram "${COMMAND}"
  RMDir /r "$INSTDIR\_internal"
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "$(TooOld)" /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  ${If} ${FileExists} "${COMMAND}"
    !insertmacro Step stop $StopStatus
    !insertmacro RemoveApp
  ${EndIf}
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "${UNINSTALLER}"
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "${TRAY}"

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${TRAY}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "The Hermes Tray contributors"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"${UNINSTALLER}"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
  ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0

  !insertmacro Step add-to-path $0
  ${If} $0 != 0
    MessageBox MB_ICONEXCLAMATION "$(NoPath)" /SD IDOK
  ${EndIf}
  !insertmacro AnnouncePath

  ; Otherwise the last page offers to start it.
  ${If} ${Silent}
  ${AndIf} $StopStatus == ${TRAY_WAS_RUNNING}
    Exec '"${TRAY}"'
  ${EndIf}
SectionEnd

Section Uninstall
  !insertmacro Step stop $StopStatus
  !insertmacro Step remove-from-path $0
  !insertmacro AnnouncePath
  !insertmacro RemoveApp
  Delete "$SMPROGRAMS\${NAME}.lnk"
  Delete "${UNINSTALLER}"
  RMDir "$INSTDIR"
  DeleteRegValue HKCU "Software\Microsoft\Windows\CurrentVersion\Run" "${NAME}"
  DeleteRegKey HKCU "Software\Classes\AppUserModelId\${NAME}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
