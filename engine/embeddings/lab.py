"""From vectors, a table or text to components, neighbours and pictures."""

from dataclasses import fields, replace

import numpy as np
import pyarrow.compute as pc

from .. import pca
from ..clouds import Cloud, Colouring, colouring_of
from ..context import Context
from ..devices import precise, release_freed_memory, require_memory, to_host
from ..errors import InputError, blaming
from ..names import Names
from ..sheets import Sheet
from ..sources import Source
from .opening import Choices, labels_beside, open_source, with_labels
from .placing import Fit, Placing, by_axes, by_tsne
from .result import EmbeddingsResult, Pictures
from .search import Space
from .settings import EmbeddingsSettings
from .similarity import Comparison
from .structure import Structure
from .subsets import rows_in
from .texts import by_lsa, by_model
from .vectors import Vectors

_SAMPLE_QUERY = "king - man + woman"
_MOST_CLASSES = 40  # in a column that colours the cloud unasked
_MOST_ARROWS = 12
_MANY_ROWS = 200_000


def compute(source: Source, settings: EmbeddingsSettings, context: Context) -> EmbeddingsResult:
    vectors = _vectors(source, settings, context)

    def measured() -> Space:
        space = Space(vectors, settings.centred)
        _ = space.zero_rows
        return space

    with blaming(source.location or "the sample"):
        fit = context.stage("fit", (vectors, settings.isolate), "compute", lambda: _fit(vectors, settings, context))
    space = context.stage("space", (vectors, settings.centred), "compute", measured)
    query = settings.query or (_SAMPLE_QUERY if source.kind == "sample" and not settings.labels else None)
    found = context.stage("found", (space, query), "compute", lambda: space.search(query)) if query else None
    lasso = rows_in(settings.lasso, len(vectors.x)) if settings.lasso else None
    comparison = Comparison.of(space, settings.compare, lasso, found) if settings.topic == "similarity" else None
    structure = context.stage("structure", fit, "picture", lambda: Structure(vectors, fit))
    result = EmbeddingsResult(
        settings,
        space,
        fit,
        _placing(fit, space, settings, context),
        query,
        found,
        lasso,
        comparison,
        structure if settings.topic == "components" else None,
    )
    if not context.pictures:
        return result
    result = replace(result, pictures=_pictures(result, context))
    result.figures()
    if len(vectors.x) > _MANY_ROWS:
        release_freed_memory()
    return result


def _vectors(source: Source, settings: EmbeddingsSettings, context: Context) -> Vectors:
    choices = Choices(**{field.name: getattr(settings, field.name) for field in fields(Choices)})
    device, progress = precise(context.device), context.progress
    opened = context.stage("opened", (source, choices), "load", lambda: open_source(source, choices, progress))

    def embed() -> Vectors:
        vectors = opened
        if opened.noun == "line" and (settings.embedder or "lsa").lower() != "lsa":
            vectors = by_model(opened, Source.model(settings.embedder or ""), context.device, progress)
        elif opened.noun == "line":
            progress("Finding topics", None)
            with blaming(source.location):
                vectors = by_lsa(opened, settings.rank)
        if vectors.x.device.type != device.type:
            require_memory(1.3 * vectors.x.nbytes, device, "the table")
        return replace(vectors, x=vectors.x.to(device))

    vectors = bare = context.stage("embedded", (opened, settings.embedder, settings.rank), "load", embed)
    if path := settings.labels or (labels_beside(source.path) if source.kind == "path" else None):
        file = Source.at(path)
        vectors = context.stage("labelled", (bare, file), "load", lambda: with_labels(bare, file.path))
    if not (_has_named_columns(vectors) if settings.standardize is None else settings.standardize):
        return vectors
    return context.stage("standardised", vectors, "compute", vectors.standardised)


def _has_named_columns(vectors: Vectors) -> bool:
    """Columns that are only numbered, as dim_0 and dim_1 are, hold a vector."""
    stems = {title.rstrip("0123456789] ") for title in vectors.columns or ()}
    return vectors.noun == "row" and bool(stems) and (len(stems) > 1 or vectors.x.shape[1] < 8)


def _fit(vectors: Vectors, settings: EmbeddingsSettings, context: Context) -> Fit:
    rows = rows_in(settings.isolate, len(vectors.x)) if settings.isolate else None
    x, shown = (vectors.x, vectors.shown) if rows is None else (vectors.x[rows], Names(vectors.shown.array.take(rows)))
    return Fit(x, rows, pca.fit(x, None, context.progress), shown)


def _placing(fit: Fit, space: Space, settings: EmbeddingsSettings, context: Context) -> Placing:
    axes = [settings.x_axis, settings.y_axis, settings.z_axis]
    is_flat = (
        settings.method == "tsne" or len(fit.pca.components) < 3 or any(a and not a[-1].isdecimal() for a in axes[:2])
    )
    dimensions = int(settings.dimensions or (2 if is_flat and not axes[2] else 3))
    if settings.method == "tsne":
        key = (fit, dimensions, settings.perplexity)
        return context.stage("tsne", key, "compute", lambda: by_tsne(*key, context.progress))
    return context.stage("axes", (fit, *axes[:dimensions]), "compute", lambda: by_axes(fit, space, axes[:dimensions]))


def _pictures(result: EmbeddingsResult, context: Context) -> Pictures:
    vectors, fit, settings, placing = result.vectors, result.fit, result.settings, result.placing
    colours = [*vectors.attributes, "cosine", "length", "none", *(vectors.columns or ())[:50]]
    usual = context.stage("usual colour", vectors, "picture", lambda: _usual_colour(vectors))
    colour = settings.colour or usual or ("cosine" if result.found else "none")
    key = (fit, colour, result.space, result.found if colour == "cosine" else None, settings.lasso)
    colouring = context.stage("colouring", key, "picture", lambda: _colouring(result, colour))
    first = context.stage("first rows", fit, "picture", lambda: np.arange(len(fit.x), dtype=np.int32))
    if structure := result.structure:
        points, titles, arrows = context.stage(
            "over the data", (structure, settings.plotted), "picture", lambda: structure.over_the_data(settings.plotted)
        )
    else:
        points, titles, arrows = placing.points, placing.titles, []
        if (
            vectors.noun == "row"
            and vectors.columns
            and placing.directions is not None
            and len(vectors.columns) <= _MOST_ARROWS
        ):
            tips = to_host(placing.directions.T)
            arrows = list(zip(vectors.columns, 0.85 * tips / np.linalg.norm(tips, axis=1).max(), strict=True))
    is_unlabelled = any(column is vectors.labels for name, column in vectors.attributes.items() if name == colour)
    labelled = first[:0] if is_unlabelled or structure else fit.order
    if len(labelled) and not placing.is_even:  # along a direction of the user's own, the ends are what matters
        labelled = context.stage("outermost", placing, "picture", lambda: np.argsort(-np.square(points).sum(1)))
    values = None if structure else placing.values
    cloud = Cloud(points, fit.shown, fit.order, colouring, None, titles, labelled, arrows, values)

    def sheet() -> Sheet:
        others = {name: column for name, column in vectors.attributes.items() if column is not vectors.labels}
        return Sheet({"label": vectors.shown, **others}, first if fit.rows is None else fit.rows)

    return Pictures(colour, colours, cloud, context.stage("sheet", fit, "picture", sheet))


def _usual_colour(vectors: Vectors) -> str | None:
    counts = ((name, len(pc.unique(column.array))) for name, column in vectors.attributes.items())
    return next((name for name, count in counts if 1 < count <= min(_MOST_CLASSES, len(vectors.x) // 2)), None)


def _colouring(result: EmbeddingsResult, colour: str) -> Colouring | None:
    vectors, fit = result.vectors, result.fit
    if result.lasso is not None:
        is_caught = np.bincount(result.lasso, minlength=len(vectors.x))
        return Colouring("lasso", fit.of_all(is_caught - 1), [f"{len(result.lasso):,} rows"])
    if column := next((c for name, c in vectors.attributes.items() if name.lower() == colour.lower()), None):
        whole = colouring_of(colour, column)
        return replace(whole, values=fit.of_all(whole.values))
    if colour.lower() in (titles := [title.lower() for title in vectors.columns or ()]):
        raw = vectors.x if vectors.raw is None else vectors.raw
        return Colouring(colour, fit.of_all(to_host(raw[:, titles.index(colour.lower())])))
    if colour == "length":
        return Colouring(colour, fit.of_all(result.space.lengths))
    if colour == "cosine" and result.found:
        cosines = result.found.cosines
        return Colouring(colour, fit.of_all(np.where(cosines > -2, cosines, np.nan)))
    if colour not in ("cosine", "none"):
        raise InputError(f"colour cannot be {colour!r}: it is cosine, length, none or a column")
    return None
