"""Crops, pads and flips."""

import functools

from suites.vision_cases import Case, as_pil


def crops(height, width):
    window, margin = (height * 7 // 8, width * 7 // 8), height // 8
    crop = functools.partial(Case, moves="output")
    centre = [lambda library: library.CenterCrop(window)] * 2
    # Of an odd margin, torchvision rounds half to even where MindSpore rounds down.
    is_shifted = 3 in ((height - window[0]) % 4, (width - window[1]) % 4)
    yield crop(
        "CenterCrop",
        *centre,
        lambda a: a.CenterCrop(*window),
        required={"torchvision": "shape"} if is_shifted else "close",
    )
    yield crop("CenterCrop PIL", *centre, inputs=as_pil)
    yield crop(
        "Crop",
        lambda v: v.Crop((2, 3), window),
        lambda t: lambda x: t.functional.crop(x, 2, 3, *window),
        lambda a: a.Crop(3, 2, 3 + window[1], 2 + window[0]),
    )
    # Each library draws its own window.
    random = functools.partial(crop, required="shape")
    anywhere = [lambda library: library.RandomCrop(window)] * 2
    yield random("RandomCrop", *anywhere, lambda a: a.RandomCrop(*window))
    yield random("RandomCrop PIL", *anywhere, inputs=as_pil)
    yield random(
        "RandomCrop padded",
        lambda v: v.RandomCrop((height, width), margin),
        lambda t: t.RandomCrop((height, width), margin),
        lambda a: a.Compose([a.Pad(margin), a.RandomCrop(height, width)]),
    )
    yield Case("SlicePatches", lambda v: v.SlicePatches(2, 4), moves="all")
    for name in ("FiveCrop", "TenCrop"):

        def make(library, name=name):
            return getattr(library, name)(window)

        yield crop(name, make, make, inputs=as_pil)


def pads(height, width):
    margin = height // 8
    larger = height + 2 * margin, width + 2 * margin
    pad = functools.partial(Case, moves="all")
    constant = [lambda library: library.Pad(margin)] * 3
    yield pad("Pad", *constant)
    # torchvision's margins are transparent, and MindSpore's opaque.
    clear = {"RGBA": {"torchvision": "shape"}}
    yield pad("Pad PIL", *constant[:2], inputs=as_pil, required_on=clear)
    yield pad(
        "Pad reflect",
        lambda v: v.Pad(margin, padding_mode=v.Border.REFLECT),
        lambda t: t.Pad(margin, padding_mode="reflect"),
        lambda a: a.Pad(margin, border_mode=4),
    )
    yield pad("PadToSize", lambda v: v.PadToSize(larger), None, lambda a: a.PadIfNeeded(*larger))


def flips(way):
    name = f"{way}Flip"
    always = [lambda library: getattr(library, f"Random{name}")(1)] * 2
    peers = always[1], lambda a: getattr(a, name)(p=1)
    yield Case(name, lambda v: getattr(v, name)(), *peers, moves="all")
    yield Case(f"Random{name}", always[0], *peers, moves="all")
    yield Case(f"Random{name} PIL", *always, inputs=as_pil, moves="all")


def cases(height, width):
    yield from crops(height, width)
    yield from pads(height, width)
    yield from flips("Horizontal")
    yield from flips("Vertical")
