"""The icon in each system's format, drawn from the SVG. Both .ico and .icns hold PNGs."""

import struct
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

ICO_SIZES_PX = (16, 20, 24, 32, 48, 64, 256)
ICNS_SIZES_PX = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}


def write_icons(svg: Path, folder: Path) -> None:
    renderer = QSvgRenderer(str(svg))
    if not renderer.isValid():
        raise ValueError(f"{svg} is not an SVG image")
    pngs = {size: _png(renderer, size) for size in (*ICO_SIZES_PX, *ICNS_SIZES_PX.values())}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "hermes-tray.png").write_bytes(pngs[256])
    (folder / "hermes-tray.ico").write_bytes(_ico(pngs))
    (folder / "hermes-tray.icns").write_bytes(_icns(pngs))


def _png(renderer: QSvgRenderer, size_px: int) -> bytes:
    image = QImage(size_px, size_px, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        renderer.render(painter)
    buffer = QBuffer()
    image.save(buffer, "PNG")
    return bytes(buffer.data().data())


def _ico(pngs: Mapping[int, bytes]) -> bytes:
    directory, images = struct.pack("<3H", 0, 1, len(ICO_SIZES_PX)), b""
    first_image = len(directory) + 16 * len(ICO_SIZES_PX)
    for size in ICO_SIZES_PX:
        side, offset = size % 256, first_image + len(images)
        directory += struct.pack("<4B2H2I", side, side, 0, 0, 1, 32, len(pngs[size]), offset)
        images += pngs[size]
    return directory + images


def _icns(pngs: Mapping[int, bytes]) -> bytes:
    def block(kind: bytes, body: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(body)) + body

    return block(b"icns", b"".join(block(kind, pngs[size]) for kind, size in ICNS_SIZES_PX.items()))
