"""The dot plot of each cluster's best markers."""

import numpy as np
from dash import html

from clusterdeck.components.charts import colouring
from clusterdeck.components.charts.colouring import SHADES
from clusterdeck.components.charts.figures import axis, chart, colour_bar, plain, rows_high, targets, ticks
from clusterdeck.components.page import Content
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.evaluate import markers
from clusterdeck.compute.export.profiles import marker_table
from clusterdeck.compute.wording import amount, percent

GENES, MOST_EACH = 26, 5  # in all, and for one cluster
WIDEST = 15  # pixels across a dot, where every cell expresses the gene


def dot_plot(analysis: Analysis, clusters: list[int], clickable: bool = True) -> Content | None:
    """None if the table has no genes."""
    if not (expression := analysis.data.expression):
        return None
    each = int(np.clip(GENES // len(clusters), 1, MOST_EACH))
    found, genes = marker_table(analysis), dict[str, None]()
    for cluster in clusters:
        own = found["gene"][(found["cluster"] == cluster) & ~found["gene"].isin(genes)]
        genes |= dict.fromkeys(own.head(each))
    if not genes:
        return Content(messages.hint("No gene is higher in one cluster than in the others."))
    clustering = analysis.clustering
    means, shares = markers.dots(expression, analysis.data.preparation, clustering.call, tuple(genes))
    shades = (means - means.min()) / (means.max() - means.min())
    scaled = expression.state == "scaled"
    cells = [(cluster, gene) for cluster in clusters for gene in genes]
    texts = [
        f"{plain(gene)} in {plain(analysis.names.of(cluster))}<br>Mean {amount(means.at[cluster, gene])}"
        + f" · {percent(shares.at[cluster, gene])} express it" * (not scaled)
        for cluster, gene in cells
    ]
    sizes = np.full(len(cells), 0.6) if scaled else shares.loc[clusters].to_numpy().ravel()
    keys = {gene: key for key, gene in colouring.genes(analysis).items() if gene in genes}
    dots = targets(
        np.repeat(np.arange(len(clusters)), len(genes)),
        np.tile(np.arange(len(genes)), len(clusters)),
        texts,
        [{"color": keys[gene]} for _, gene in cells],
        size=(WIDEST * np.sqrt(sizes)).round(1),
        color=shades.loc[clusters].to_numpy(float).ravel().round(3),
        colorscale=[[i / (len(SHADES) - 1), shade] for i, shade in enumerate(SHADES)],
        colorbar=colour_bar("Mean") | {"len": 0.5, "tickvals": [0, 1], "ticktext": ["Low", "High"]},
        cmin=0,
        cmax=1,
        opacity=1,
        line={"width": 0},
    )
    labels = ["Noise" if cluster < 0 else cluster for cluster in clusters]
    x = axis("Cluster", range=[-0.6, len(clusters) - 0.4], **ticks(labels))
    y = axis(range=[len(genes) - 0.3, -0.7], **ticks([plain(gene, 18) for gene in genes]))
    said = (
        "The values are scaled, so the share that express a gene is unknown."
        if scaled
        else "A dot's area is the share of the cluster that expresses the gene."
    )
    bottom = [
        messages.hint(said, " Click one to colour the map." * clickable),
        messages.action("Export all markers", "export", data_format=".markers.csv"),
    ]
    return Content(
        figure=chart([dots], x, y, meta=rows_high(len(genes), WIDEST + 1, 26)),
        bottom=html.Div(bottom, className="row wrap"),
    )
