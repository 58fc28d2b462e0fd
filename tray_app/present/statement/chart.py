"""A statement's chart, as SVG that both a browser and Qt can draw."""

from html import escape

from tray_app.present import axes
from tray_app.present.statement.content import DayChart

WIDTH, HEIGHT = 680, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, WIDTH - 24, 6, HEIGHT - 24
_WIDEST_BAR = 44


def as_svg(chart: DayChart) -> str:
    slot = (_RIGHT - _LEFT) / (chart.days.last - chart.days.first + 1)
    width = min(_WIDEST_BAR, max(1, 0.72 * slot))

    def x_of(day: float) -> float:
        return _LEFT + (day - chart.days.first + 0.5) * slot

    def y_of(value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * value / chart.axis.top

    shapes = [f'<path d="M0 0H{WIDTH}V{HEIGHT}H0z" fill="#FFF"/>']
    for value, label in chart.axis.ticks:
        shapes.append(f'<path d="M{_LEFT} {y_of(value):.1f}H{WIDTH}" stroke="#DDE1E6"/>')
        shapes.append(_label(label, _LEFT - 8, y_of(value) + 4, "end"))
    for day, label in axes.day_ticks(chart.days):
        shapes.append(_label(label, x_of(day), HEIGHT - 6, "middle"))
    for day, value in chart.heights.items():
        if value:
            height = max(1, _BOTTOM - y_of(value))
            shapes.append(
                f'<rect x="{x_of(day) - width / 2:.1f}" y="{_BOTTOM - height:.1f}"'
                f' width="{width:.1f}" height="{height:.1f}" fill="#3C8F9A"/>'
            )
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(chart.title)}">'
        f"{''.join(shapes)}</svg>"
    )


def _label(text: str, x: float, y: float, anchor: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} font-size="11" fill="#5B6470">{escape(text)}</text>'
