"""Keeps text readable on and in a tenant's colours, by the contrast that WCAG 2 defines. Pure."""

from pitbird.schema.status_pages import Colors

READABLE = 4.5
# Of the backgrounds in `status.css`, the darkest light one and the lightest dark one.
LIGHT, DARK = "#f5f6f8", "#1a1e25"

_BLACK, _WHITE = "#000000", "#ffffff"
_STEPS = 50


def stylesheet(colors: Colors) -> str:
    values: dict[str, str] = {}
    if header := colors.header:
        values |= {"header": header, "on-header": ink_on(header), "header-button": ink_on(header)}
        values |= {"on-header-button": header, "logo-plate": "transparent"}
    if accent := colors.accent:
        values |= {"accent": accent, "on-accent": ink_on(accent)}
        values |= {"light-link": readable(accent, LIGHT), "dark-link": readable(accent, DARK)}
    return f":root {{{''.join(f' --{name}: {value};' for name, value in values.items())} }}\n"


def ink_on(background: str) -> str:
    return _WHITE if contrast(_WHITE, background) >= READABLE else _BLACK


def readable(color: str, background: str) -> str:
    """Darkened or lightened no more than it must be."""
    pairs = list(zip(_channels(color), _channels(ink_on(background)), strict=True))
    mixed = (bytes(round(own + (ink - own) * step / _STEPS) for own, ink in pairs) for step in range(_STEPS + 1))
    return next(shade for shade in (f"#{one.hex()}" for one in mixed) if contrast(shade, background) >= READABLE)


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _channels(color: str) -> bytes:
    return bytes.fromhex(color[1:])


def _luminance(color: str) -> float:
    shares = (channel / 255 for channel in _channels(color))
    red, green, blue = (one / 12.92 if one <= 0.04045 else ((one + 0.055) / 1.055) ** 2.4 for one in shares)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
