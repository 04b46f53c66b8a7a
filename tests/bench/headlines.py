"""The summary and the chart that lead the page. Both are made from its tables."""

from .programs import TITLES

# What the summary calls a measure, its section, and its label after the language.
SUMMARY = [
    ("Tasks a second on one core, in memory", "servers", "JSON-RPC"),
    ("Tasks a second over gRPC", "grpc", "gRPC"),
    ("Tasks a second, durable on SQLite", "databases", "SQLite"),
    ("Tasks a second, durable on PostgreSQL", "databases", "PostgreSQL"),
    ("Tasks a second with PostgreSQL 50 ms away", "databases", "PostgreSQL 50 ms away"),
    ("Token streams on one core, in memory", "tokens", "memory"),
    ("Token streams on one core, on PostgreSQL", "tokens", "PostgreSQL"),
    ("`GetTask` of 20,000 tokens, on PostgreSQL", "answers", "PostgreSQL, GetTask of tokens"),
    ("Peak memory for a 40 MB file", "answers", "memory for a 40 MB file"),
    ("`ListTasks` by state among 500,000, on SQLite", "stores", "SQLite, ListTasks by state"),
    ("CPU for 5,000 idle streams", "idle", "5,000 idle streams"),
    ("Client calls a second on one core", "clients", "JSON-RPC"),
]
CHARTED = [SUMMARY[0], SUMMARY[5], SUMMARY[3]]
WIDTH, LEFT, LONGEST, BAR = 760, 110, 420, 16
STYLE = (
    "text{font:13px system-ui,sans-serif;fill:#24292f}.title{font-weight:600;font-size:15px}"
    ".ours{fill:#0969da}.peer{fill:#afb8c1}"
)


def summary(tables):
    """Our figure in each language, with its ratio to the peer where there is one."""
    rows = [("Measure", *TITLES.values()), ("---", *["--:"] * len(TITLES))]
    for title, section, label in SUMMARY:
        found = _by_language(tables, section, label)
        cells = [_summary_cell(*found[each]) if each in found else "" for each in TITLES.values()]
        rows.append((title, *cells))
    return rows


def chart(tables):
    """An SVG of bars. Each language's are scaled to its longest, so they show the ratio."""
    shapes, y = [], 0
    for title, section, label in CHARTED:
        shapes.append(f'<text class="title" x="12" y="{y + 28}">{title}</text>')
        y += 42
        for language, (ours, peer, theirs, _) in _by_language(tables, section, label).items():
            shapes.append(f'<text x="12" y="{y + 13}">{language}</text>')
            bars = [("ours", "a2a-codegen", _value(ours))]
            if peer:
                bars.append(("peer", peer, _value(theirs)))
            for kind, name, value in bars:
                width = max(1, LONGEST * value / max(1, *(bar[2] for bar in bars)))
                shapes += [
                    f'<rect class="{kind}" x="{LEFT}" y="{y}" width="{width:.0f}" height="{BAR}"/>',
                    f'<text x="{LEFT + width + 6:.0f}" y="{y + 13}">{value:,.0f} {name}</text>',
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


def _by_language(tables, section, label):
    """Our figure, the peer, its figure and the ratio. A row against ourselves has no peer."""
    found = {}
    for name, ours, peer, theirs, ratio, *_ in tables.get(section, []):
        language, _, rest = name.partition(", ")
        if rest == label:
            has_peer = "a2a" in peer and ratio
            found[language] = (ours, peer, theirs, ratio) if has_peer else (ours, "", "", "")
    return found


def _summary_cell(ours, peer, _, ratio):
    return f"{ours} ({ratio})" if peer else ours


def _value(cell):
    return float(cell.removesuffix("/s").replace(",", ""))
