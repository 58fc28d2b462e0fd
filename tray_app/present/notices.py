"""What went wrong while recording, in words."""

from datetime import datetime

from tray_app.domain.i18n import N_, _
from tray_app.ledger.read.sources import Notice
from tray_app.present import formats

_GAPS = {
    "gap": N_("The bridge stopped recording session {subject} after five errors ({detail})."),
    "journal_full": N_("The journal reached its 512 MiB cap while nothing was reading it."),
    "journal_removed": N_(
        "Journals of profile {subject} up to {detail} were removed before this ledger read them. "
        "Only Hermes' totals are known for those calls."
    ),
    "lost": N_("Journal records that could not be written or read: {n}."),
    "rejected": N_("Damaged or absurd journal records set aside in profile {subject}: {n}."),
    "absurd_totals": N_("Absurd totals set aside in the state.db of profile {subject}: {n}."),
    "unreadable": N_("A journal of profile {subject} could not be read ({detail})."),
    "too_new": N_("Profile {subject} has records from a newer bridge; upgrade Hermes Tray."),
    "unknown_usage": N_(
        "Answers of {subject} ({detail}) whose usage has an unknown shape: {n}. "
        "Hermes' counts stand in, where it has any."
    ),
    "inconsistent_usage": N_(
        "Answers of {subject} ({detail}) whose token counts do not add up: {n}. "
        "Hermes' counts stand in, where it has any."
    ),
    "not_restored": N_(
        "Calls that the restore could not bring back: {n}. They are in {subject}, "
        "beside the ledger."
    ),
}
_REBUILDS = {
    "recovered": N_("The ledger was damaged and was rebuilt. The damaged file is {subject}."),
    "ledger_lost": N_("The ledger was missing or empty, and was rebuilt."),
}
_REPAIRS = {
    "repaired": N_(
        "An earlier release had counted {n} tokens twice, as after a renamed profile or a server "
        "under two names. The totals are now lower by that much."
    ),
}
_FAILURES = {
    "failing": N_("{detail} It is tried again until it works."),
    "died": N_("{detail} It starts again when it is needed. Failures: {n}."),
}


def is_gap(notice: Notice) -> bool:
    return notice.kind not in _FAILURES | _REPAIRS


def notice_title(notice: Notice) -> str:
    if is_gap(notice):
        return _("Recording was degraded")
    if notice.kind in _REPAIRS:
        return _("The ledger was repaired")
    return _("A background task failed: {task}").format(task=_(notice.subject))


def notice_text(notice: Notice) -> str:
    form = (_GAPS | _REBUILDS | _REPAIRS | _FAILURES)[notice.kind]
    text = _(form).format(
        subject=notice.subject, detail=notice.detail, n=formats.count(notice.times)
    )
    if notice.kind in _REBUILDS:
        text += " " + _what_a_rebuild_lacks(copied_at=notice.detail)
    return formats.one_line(text)


def _what_a_rebuild_lacks(copied_at: str) -> str:
    if not copied_at:
        return _(
            "Without a daily copy, your prices, budgets and remotes are gone, and so are calls "
            "that neither the journals nor Hermes still hold."
        )
    text = _("Prices, budgets and remotes set after the daily copy of {time} are gone.")
    return text.format(time=f"{datetime.fromtimestamp(int(copied_at)):%Y-%m-%d %H:%M}")
