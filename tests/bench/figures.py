"""Rows of the results table."""


def seconds(value):
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if value * scale >= 1 or unit == "µs":
            return f"{value * scale:.3g} {unit}"
    return None


def megabytes(value):
    return f"{value / 1e6:.0f} MB"


def row(work, ours, peer_name, peer, shown=seconds):
    ratio = ours / peer
    return (
        work,
        shown(ours),
        f"{peer_name}: {shown(peer)}",
        f"{ratio:.2f}" if ratio >= 0.1 or not ratio else f"1/{1 / ratio:.0f}",
    )
