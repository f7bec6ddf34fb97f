"""The embeddings lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

Topic = Literal["cloud", "similarity", "components"]

_cloud = partial(setting, topics=("cloud",))
_axes = partial(_cloud, group="Axes")
_rows = partial(setting, group="Rows", folded=True, stays_folded=True)
_reading = partial(setting, group="Reading the file", folded=True)
_AXIS = "A component's number from 1, or a direction of your own: he -> she."


class EmbeddingsSettings(Settings):
    view: Topic | None = setting(
        None,
        "View",
        "What to show. Automatic: similarity with --compare, else the cloud.",
        is_topic=True,
        parts=("Cloud", "Similarity", "Components"),
    )
    query: str | None = setting(
        None, "Query", "A label, a sum such as king - man + woman, or a row as #12.", topics=("cloud", "similarity")
    )
    compare: str | None = setting(
        None, "Compare", "Words to compare side by side, apart by commas.", topics=("similarity",)
    )
    centred: bool = setting(
        False, "Centred", "Takes the mean row away before any cosine.", topics=("cloud", "similarity"), sticky=True
    )
    standardize: bool | None = setting(
        None, "Standardise", "Gives each column mean 0 and variance 1. Automatic: for tables of named columns."
    )
    colour: str | None = setting(None, "Colour by", "cosine, length, none, or a column.", is_column=True)
    embedder: str | None = setting(
        None, "Embed with", "For lines of text: a sentence model's name or folder, or lsa.", names_model=True
    )
    rank: int | None = setting(None, "LSA topics", "Automatic: a quarter of the lines, up to 100.", ge=1, le=1000)
    plotted: str | None = setting(
        None, "Plot columns", "Two or three columns to draw the principal axes over.", topics=("components",)
    )

    method: Literal["pca", "tsne"] = _axes("pca", "Method", "t-SNE keeps neighbours together, and bends the rest.")
    dimensions: Literal["2", "3"] | None = _axes(None, "Dimensions", "Automatic: 3, or 2 for t-SNE or your own axes.")
    x_axis: str | None = _axes(None, "X", _AXIS)
    y_axis: str | None = _axes(None, "Y", _AXIS)
    z_axis: str | None = _axes(None, "Z", _AXIS)
    perplexity: float = _axes(30.0, "Perplexity", "About how many neighbours t-SNE keeps.", ge=2, le=200)

    lasso: str | None = _rows(None, "Lasso", "The rows to compare, from 0: 0-99,250.")
    isolate: str | None = _rows(None, "Isolate", "Fits and draws these rows alone: 0-99,250.")

    read_as: Literal["numbers", "text"] | None = _reading(None, "Read as", "Vectors or a table, or lines of text.")
    labels: str | None = _reading(
        None, "Labels", "A file with a label or a row of columns for each vector.", is_path=True
    )
    tensor: str | None = _reading(None, "Array", "Which array of the file holds the vectors.")
    sheet: str | None = _reading(None, "Sheet", "The workbook's sheet.")
    header: bool | None = _reading(None, "Header row", "Whether the first row names the columns.")
    columns: str | None = _reading(
        None, "Columns", "The measurements, apart by commas. Automatic: all that are numbers."
    )
    label_column: str | None = _reading(
        None, "Label", "The column that names each row, or holds its text.", is_column=True
    )
    decimal: Literal["point", "comma"] | None = _reading(None, "Decimal mark", "Of the table's numbers.")

    @property
    def topic(self) -> Topic:
        return self.view or ("similarity" if self.compare else "components" if self.plotted else "cloud")
