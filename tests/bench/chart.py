"""An SVG bar chart of the headline rows."""

import re

# A title, the table's section, and the end of the labels of the rows to draw.
PANELS = [
    ("Completed tasks a second on one core, in memory", "servers", "JSON-RPC"),
    ("Completed tasks a second, durable on SQLite", "databases", "SQLite"),
    ("Client calls a second on one core", "clients", "JSON-RPC"),
]
WIDTH, LEFT, LONGEST, BAR = 760, 110, 420, 16
STYLE = (
    "text{font:13px system-ui,sans-serif;fill:#24292f}.title{font-weight:600;font-size:15px}"
    ".ours{fill:#0969da}.peer{fill:#afb8c1}"
)


def draw(page):
    """Draws the figures in the page's tables. Each panel has one linear scale."""
    shapes, y = [], 0
    for title, section, ending in PANELS:
        groups = _groups(page, section, ending)
        most = max((rate for bars in groups.values() for rate in bars.values()), default=1)
        shapes.append(f'<text class="title" x="12" y="{y + 28}">{title}</text>')
        y += 42
        for language, bars in groups.items():
            shapes.append(f'<text x="12" y="{y + 13}">{language}</text>')
            for name, rate in bars.items():
                kind, width = "ours" if name == "ours" else "peer", max(1, LONGEST * rate / most)
                shapes += [
                    f'<rect class="{kind}" x="{LEFT}" y="{y}" width="{width:.0f}" height="{BAR}"/>',
                    f'<text x="{LEFT + width + 6:.0f}" y="{y + 13}">{rate:,.0f} {name}</text>',
                ]
                y += BAR + 2
            y += 8
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 8}" role="img">',
            f"<title>Our throughput beside the peers'</title><style>{STYLE}</style>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _groups(page, section, ending):
    table = re.search(rf"<!-- {section} -->\n((?:\|.*\n)*)", page)[1]
    row = rf"\| (\w+), {ending} \| ([\d,.]+)/s \| (.+?) \| ([\d,.]+)/s "
    groups = {}
    for language, ours, peer, theirs in re.findall(row, table):
        bars = groups.setdefault(language, {"ours": float(ours.replace(",", ""))})
        if not peer.startswith("our "):
            bars[peer] = float(theirs.replace(",", ""))
    return groups
