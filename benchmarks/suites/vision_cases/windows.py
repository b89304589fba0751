"""Crops, pads and flips."""

from suites.vision_cases import Case, as_pil


def crops_and_pads(height, width):
    window, margin = (height * 7 // 8, width * 7 // 8), height // 8
    larger = height + margin, width + margin
    yield Case(
        "CenterCrop",
        lambda v: v.CenterCrop(window),
        lambda t: t.CenterCrop(window),
        lambda a: a.CenterCrop(*window),
    )
    yield Case(
        "Crop",
        lambda v: v.Crop((2, 3), window),
        lambda t: lambda x: t.functional.crop(x, 2, 3, *window),
        lambda a: a.Crop(3, 2, 3 + window[1], 2 + window[0]),
    )
    yield Case(
        "RandomCrop",
        lambda v: v.RandomCrop(window),
        lambda t: t.RandomCrop(window),
        lambda a: a.RandomCrop(*window),
    )
    yield Case(
        "RandomCrop padded",
        lambda v: v.RandomCrop((height, width), margin),
        lambda t: t.RandomCrop((height, width), margin),
        lambda a: a.Compose([a.Pad(margin), a.RandomCrop(height, width)]),
    )
    yield Case("Pad", lambda v: v.Pad(margin), lambda t: t.Pad(margin), lambda a: a.Pad(margin))
    yield Case(
        "Pad reflect",
        lambda v: v.Pad(margin, padding_mode=v.Border.REFLECT),
        lambda t: t.Pad(margin, padding_mode="reflect"),
        lambda a: a.Pad(margin, border_mode=4),
    )
    yield Case("PadToSize", lambda v: v.PadToSize(larger), None, lambda a: a.PadIfNeeded(*larger))
    yield Case("SlicePatches", lambda v: v.SlicePatches(2, 4))
    for name in ("FiveCrop", "TenCrop"):

        def make(library, name=name):
            return getattr(library, name)(window)

        yield Case(name, make, make, inputs=as_pil)


def flips(way):
    name = f"{way}Flip"
    peers = lambda t: getattr(t, f"Random{name}")(1), lambda a: getattr(a, name)(p=1)
    yield Case(name, lambda v: getattr(v, name)(), *peers)
    yield Case(f"Random{name}", lambda v: getattr(v, f"Random{name}")(1), *peers)


def cases(height, width):
    yield from crops_and_pads(height, width)
    yield from flips("Horizontal")
    yield from flips("Vertical")
