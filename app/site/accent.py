"""The operator's colour as a style sheet, shaded for each theme until text in it is readable."""

import colorsys
import re

from app.resources import STATIC

Colour = tuple[int, ...]
# WCAG's level AA for text, with a margin.
_CONTRAST = 4.6
_BACKGROUNDS = ("page", "surface", "sunken")
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


def accent_css(accent: str) -> str:
    tokens = (STATIC / "css" / "tokens.css").read_text(encoding="utf-8")
    stock = {name: pair for name, *pair in re.findall(r"--([\w-]+): light-dark\((#\w+), (#\w+)\)", tokens)}
    light, dark = (
        _theme(_read(accent), {name: _read(stock[name][at]) for name in _BACKGROUNDS}, ink)
        for at, ink in enumerate((_BLACK, _WHITE))
    )
    lines = (
        f"  --{name}: light-dark(#{bytes(light[name]).hex()}, #{bytes(dark[name]).hex()});\n"
        for name in light
    )
    return f":root {{\n{''.join(lines)}}}\n"


def _theme(wish: Colour, backgrounds: dict[str, Colour], ink: Colour) -> dict[str, Colour]:
    """`ink` is black on a light page, and white on a dark one."""
    soft = _mixed(backgrounds["surface"], wish, 0.1)
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in wish))
    shades = (
        colorsys.hls_to_rgb(hue, lightness + (ink[0] / 255 - lightness) * step / 100, saturation)
        for step in range(101)
    )
    accent = next(
        shade
        for shade in (tuple(round(255 * part) for part in each) for each in shades)
        if all(_contrast(shade, behind) >= _CONTRAST for behind in (soft, *backgrounds.values()))
    )
    return {
        "accent": accent,
        "accent-hover": _mixed(accent, ink, 0.2),
        "accent-soft": soft,
        "on-accent": backgrounds["surface"],
    }


def _read(colour: str) -> Colour:
    digits = colour.removeprefix("#")
    return tuple(bytes.fromhex(digits if len(digits) == 6 else "".join(2 * digit for digit in digits)))


def _mixed(base: Colour, other: Colour, share: float) -> Colour:
    return tuple(round(own + share * (added - own)) for own, added in zip(base, other, strict=True))


def _contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    """Relative luminance, as WCAG 2 defines it."""
    shares = (part / 255 for part in colour)
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
