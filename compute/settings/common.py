"""The settings that belong to no one method, in three groups. `Settings` has each as a typed attribute."""

from clusterdeck.compute.settings.declarations import (
    auto_choice,
    choice,
    count,
    declared_in,
    number,
    text,
    texts,
)


class Reading:
    """How a file becomes a table."""

    sheet = text("read.sheet", "Sheet", "The sheet that holds the table.")
    separator = auto_choice(
        "read.separator",
        "Separator",
        "What stands between cells.",
        "comma",
        "semicolon",
        "tab",
        "pipe",
        "space",
    )
    decimal = auto_choice("read.decimal", "Decimal mark", "1.5 or 1,5.", "point", "comma")
    encoding = text("read.encoding", "Encoding", "Change it if accents look wrong.")
    header = auto_choice("read.header", "Header", "Whether the first row names the columns.", "yes", "no")
    skip = count("read.skip", "Rows to skip", "Titles above the table.", 0, 10_000)
    transpose = choice("read.transpose", "Transpose", "Cluster the columns, not the rows.", "no", "yes")
    per = text("per", "One row per", "Rolls rows up, as orders into customers.")
    per_dates = auto_choice("per.dates", "Dates", "What comes first in 03/04/2024.", "day", "month")


class Preparing:
    """How a table becomes points in a space."""

    data = text("data", "Data", "A built-in set or one of your uploads.", "digits")
    features = texts(
        "features", "Features", "The columns to cluster on.", refers_to="column", clears=("include", "ignore")
    )
    include = texts("include", "Include", "Columns to add to the features.", refers_to="column")
    ignore = texts("ignore", "Ignore", "Columns to take out of the features.", refers_to="column")
    truth = text(
        "truth", "Known labels", "Compared with the clusters, never clustered on.", refers_to="column"
    )
    outcomes = texts(
        "outcomes", "Outcomes", "Reported for each cluster, never clustered on.", refers_to="column"
    )
    rowname = text("rowname", "Row names", "The column that names each row.", refers_to="column")
    text_column = text("text", "Text", "A column to cluster by its meaning.", refers_to="column")
    vectors = text("vectors", "Vectors", "An embedding to cluster.", refers_to="column")
    images = text("images", "Images", "The column of pictures to cluster.", refers_to="column")
    encoder = text("encoder", "Encoder", "What turns it into numbers, on this machine.")
    counts = auto_choice("counts", "Counts", "Equal totals, logs, and the variable columns.", "yes", "no")
    log = texts("log", "Log-like transform", "Tames skewed columns such as money.", refers_to="column")
    missing = texts("missing", "Codes for “unknown”", "As column=value, such as age=-999.")
    ratings = auto_choice("ratings", "Ratings", "How answers in words are compared.", "ordered", "categories")
    scale = auto_choice(
        "scale",
        "Scaling",
        "Without it, columns in large units decide.",
        "auto",
        "balanced",
        "standard",
        "robust",
        "minmax:Min–max",
        "none",
    )
    metric = auto_choice(
        "metric",
        "Distance",
        "How far apart two rows are.",
        "euclidean",
        "cosine",
        "manhattan",
        "correlation",
        "haversine:Great circle (km)",
        "precomputed:The table's own",
    )
    matrix = auto_choice("matrix", "Matrix holds", "For a table of pairs.", "distances", "similarities")
    space = auto_choice(
        "space", "Cluster in", "Where distances are measured.", "features", "pca:PCA", "umap:UMAP"
    )
    components = count("pca.components", "PCA components", "Dimensions kept for clustering.", 1, 500)
    neighbours = auto_choice(
        "neighbours", "Neighbour search", "Approximate is quicker on large data.", "exact", "approximate"
    )
    sample = count("sample", "Sample", "Cluster this many random rows, not all.", 2, 1_000_000)
    seed = count("seed", "Seed", "The same seed gives the same result.", 0, 2**32 - 1, 42)
    within = text("within", "Within", "The settings of the view that a part was picked in.")
    part = text("part", "Part", "The cluster or selection picked there.")


class Showing:
    """How a result is shown."""

    map = auto_choice("map", "Map", "How the rows are drawn.", "umap:UMAP", "pca:PCA", "columns")
    map_dims = auto_choice("map.dims", "Map dimensions", "Flat, or one to turn.", "2:2-D", "3:3-D")
    map_x = text(
        "map.x", "Across", "Any column of numbers, feature or not.", refers_to="column", clears=("map",)
    )
    map_y = text("map.y", "Up", "Any column of numbers, feature or not.", refers_to="column", clears=("map",))
    n_neighbors = count(
        "umap.n_neighbors",
        "UMAP neighbours",
        "Few show detail, many the whole.",
        2,
        200,
        30,
        stops=(2, 3, 5, 10, 15, 20, 30, 50, 100, 200),
    )
    min_dist = number(
        "umap.min_dist",
        "UMAP spacing",
        "How tightly points may pack.",
        0,
        1,
        0.3,
        stops=(0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1),
    )
    color = text("color", "Colour by", "Clusters, a measure or any column.", "cluster")
    names = texts("name", "Cluster names", "As rows:name; the cluster of most of those rows takes the name.")
    edits = text("edits", "Edits", "The id of a stored list of edits.", clears=("branch", "only"))
    segment_columns = texts("segments.columns", "Columns", "Summed up for each cluster.", refers_to="column")
    segment_totals = texts(
        "segments.totals", "Shares of totals", "Amounts that add up, such as spend.", refers_to="column"
    )
    segment_sort = text(
        "segments.sort",
        "Order by",
        "The column whose highest cluster comes first.",
        refers_to="column",
        clears=("profiles",),
    )
    distribution = text("distribution", "Distribution", "A column to draw by cluster.", refers_to="column")
    versus_a = text("versus.a", "Compare", "A cluster, or the selection.")
    versus_b = text("versus.b", "Compare with", "Another, or all the rest.", "rest")
    new = text("new", "File to label", "The upload whose rows are given these clusters.", clears=("page",))
    select = text(
        "select",
        "Selection",
        "Lassoed rows, packed; or those behind a count, as cluster:2.",
        clears=("branch", "page", "find", "only"),
    )
    zoom = texts("zoom", "Zoom", "As panel:left,right,bottom,top, or a 3-D map's eye and centre.")
    isolate = texts("isolate", "Isolated", "As panel:entry, for each entry of a legend that stays in sight.")
    row = count("row", "Row", "Click a point, or give its number (from 0).", 0, 1_000_000)
    branch = count(
        "branch",
        "Branch",
        "The highlighted branch of the tree.",
        0,
        4_000_000,
        refers_to="branch",
        clears=("select", "page", "find", "only"),
    )
    sort = text("sort", "Sort by", "The column that orders a table of rows.", clears=("page",))
    sort_order = choice("sort.order", "Order", "Which end comes first.", "up", "down", clears=("page",))
    find = text("find", "Search", "Words or a number to look for.", clears=("page",))
    only = count(
        "only", "Only cluster", "List the rows of one cluster; -1 is noise.", -1, 1_000_000, clears=("page",)
    )
    page = count("page", "Page", "The page of a long table.", 1, 1_000_000, 1)
    profiles = count("profiles", "Profiles page", "The page of cluster profiles.", 1, 1_000_000, 1)
    evidence = choice("evidence", "Evidence", "Check whether the clusters hold up.", "0:Off", "1:On")
    pin = text("pin", "Pinned result", "The settings of the result to compare with.")
    lesson = text("lesson", "Lesson", "The lesson that this page is a step of.")
    step = count("step", "Step", "The step of the lesson.", 1, 1000, 1)
    reveal = choice("reveal", "Answer", "Whether the step's answer is shown.", "0:Hidden", "1:Shown")
    present = choice("present", "Projector", "Large type for a lecture room.", "0:Off", "1:On")


READING, PREPARING, SHOWING = map(declared_in, (Reading, Preparing, Showing))
# The browser applies these to a figure, and only a thinned map's zoom changes a drawing.
FRAMING = ("zoom", "isolate")
LISTING = ("sort", "sort.order", "find", "only", "page")  # which rows of a table are in sight
TEACHING = ("lesson", "step", "reveal", "present")  # where in a lesson a page is, and for what room
# These only look at a result: they are no change of anyone's work, and do not travel inside another link.
LOOKING = (*FRAMING, *LISTING, *TEACHING, "select", "row", "branch", "profiles")
