"""The settings that belong to no one method."""

from clusterdeck.compute.settings.declarations import Setting, choice, count, number

READING = (
    Setting("read.sheet", "Sheet", "The sheet that holds the table.", "text"),
    choice(
        "read.separator",
        "Separator",
        "What stands between cells.",
        "comma",
        "semicolon",
        "tab",
        "pipe",
        "space",
        auto=True,
    ),
    choice("read.decimal", "Decimal mark", "1.5 or 1,5.", "point", "comma", auto=True),
    Setting("read.encoding", "Encoding", "Change it if accents look wrong.", "text"),
    choice("read.header", "Header", "Whether the first row names the columns.", "yes", "no", auto=True),
    count("read.skip", "Rows to skip", "Titles above the table.", 0, 10_000),
    choice("read.transpose", "Transpose", "Cluster the columns, not the rows.", "no", "yes"),
)

PREPARING = (
    Setting("data", "Data", "A built-in set or one of your uploads.", "text", "digits"),
    Setting("features", "Features", "The columns to cluster on.", "list"),
    Setting("include", "Include", "Columns to add to the features.", "list"),
    Setting("ignore", "Ignore", "Columns to take out of the features.", "list"),
    Setting("truth", "Known labels", "Compared with the clusters, never clustered on.", "text"),
    Setting("rowname", "Row names", "The column that names each row.", "text"),
    Setting("text", "Text", "A column to cluster by its words.", "text"),
    Setting("log", "Log-like transform", "Tames skewed columns such as money.", "list"),
    Setting("missing", "Codes for “unknown”", "As column=value, such as age=-999.", "list"),
    choice(
        "scale",
        "Scaling",
        "Without it, columns in large units decide.",
        "standard",
        "robust",
        "minmax:Min–max",
        "none",
        auto=True,
    ),
    choice(
        "metric", "Distance", "How far apart two rows are.", "euclidean", "cosine", "manhattan", auto=True
    ),
    choice(
        "space", "Cluster in", "Where distances are measured.", "features", "pca:PCA", "umap:UMAP", auto=True
    ),
    count("pca.components", "PCA components", "Dimensions kept for clustering.", 1, 500),
    count("sample", "Sample", "Cluster this many random rows, not all.", 2, 1_000_000),
    count("seed", "Seed", "The same seed gives the same result.", 0, 2**32 - 1, 42),
    Setting("within", "Within", "The settings of the view that a part was picked in.", "text"),
    Setting("part", "Part", "The cluster or selection picked there.", "text"),
)

DRAWING = (
    choice("map", "Map", "How the rows are drawn.", "umap:UMAP", "pca:PCA", "columns", auto=True),
    choice("map.dims", "Map dimensions", "Flat, or one to turn.", "2:2-D", "3:3-D", auto=True),
    count("umap.n_neighbors", "UMAP neighbours", "Few show detail, many the whole.", 2, 200, 30),
    number("umap.min_dist", "UMAP spacing", "How tightly points may pack.", 0, 1, 0.3),
    Setting("color", "Colour by", "Clusters, a measure or any column.", "text", "cluster"),
    Setting(
        "name", "Cluster names", "As rows:name; the cluster of most of those rows takes the name.", "list"
    ),
    count("row", "Row", "Click a point, or give its number (from 0).", 0, 1_000_000),
    count("branch", "Branch", "The highlighted branch of the tree.", 0, 4_000_000),
    Setting("find", "Search", "Words or a number to look for.", "text"),
    count("only", "Only cluster", "List the rows of one cluster; -1 is noise.", -1, 1_000_000),
    count("page", "Page", "The page of a long table.", 1, 1_000_000, 1),
    count("profiles", "Profiles page", "The page of cluster profiles.", 1, 1_000_000, 1),
    choice("evidence", "Evidence", "Check whether the clusters hold up.", "0:Off", "1:On"),
    Setting("pin", "Pinned result", "The settings of the result to compare with.", "text"),
    Setting("lesson", "Lesson", "The lesson that this page is a step of.", "text"),
    count("step", "Step", "The step of the lesson.", 1, 1000, 1),
    choice("reveal", "Answer", "Whether the step's answer is shown.", "0:Hidden", "1:Shown"),
    choice("present", "Projector", "Large type for a lecture room.", "0:Off", "1:On"),
)
