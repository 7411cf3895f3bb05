"""Writes a CSV folder of any size, for tests and benchmarks."""

from pathlib import Path

import duckdb


def write_large_folder(folder, nodes=1_000_000, edges=10_000_000, numeric_columns=8, clusters=10):
    """Nodes with text ids and columns of every role, `edges` rows over two views, and one table of links.

    Node i is in cluster i modulo `clusters`, which must divide `nodes`. One view is weighted.
    """
    folder = Path(folder)
    for part in ("edges", "links"):
        (folder / part).mkdir(parents=True, exist_ok=True)

    def draw(salt, below):
        return f"(hash(i, {salt}) % {below})::BIGINT"

    def name(number):
        return f"printf('c%07d', {number})"

    def pairs(salt):
        source = draw(salt, nodes)
        inside = f"({source} + {clusters} * {draw(salt + 1, nodes)}) % {nodes}"
        target = f"if({draw(salt + 2, 10)} < 7, {inside}, {draw(salt + 3, nodes)})"
        return f"{name(source)} AS source, {name(target)} AS target"

    cluster = f"(i % {clusters})"
    amounts = "".join(
        f"(hash({cluster}, {column}) % 5000 + {draw(column, 10_000)}) / 100 AS amount{column}, "
        for column in range(numeric_columns)
    )
    columns = f"""{name("i")} AS id, {amounts} 'plan' || {draw(-1, 4)} AS plan,
        concat_ws(' ', 'buys', 'item' || {cluster}, 'item' || {draw(-2, 100)}) AS note,
        if(i % 7 = 0, 'group' || {cluster}, NULL) AS label"""
    tables = {
        "nodes.csv": (columns, nodes),
        "edges/calls.csv": (f"{pairs(-10)}, (1 + {draw(-3, 99)}) / 10 AS weight", edges // 2),
        "edges/referrals.csv": (pairs(-20), edges - edges // 2),
        "links/shops.csv": (
            f"{name('i')} AS node, concat('s', {cluster}, '-', {draw(-4, 50)}) AS entity",
            nodes,
        ),
    }
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        for file, (select, rows) in tables.items():
            database.sql(f"SELECT {select} FROM range({rows}) t(i)").write_csv(str(folder / file))
    return folder
