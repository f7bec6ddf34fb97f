"""A model's table of token embeddings, read without the rest of its weights."""

from ..errors import InputError, blaming
from ..models import Model
from ..names import Names
from ..progress import Progress
from ..readers.model import base_of, read_outline
from ..readers.weights import read_weight
from ..sources import Source
from .vectors import Vectors


def token_table(source: Source, progress: Progress) -> Vectors:
    is_given = isinstance(source.value, tuple)
    with blaming(source.location):
        base = base_of(source, progress)
    model = Model(*source.value) if isinstance(source.value, tuple) else read_outline(base, progress)
    network = model.whole
    table, output = network.get_input_embeddings().weight, network.get_output_embeddings()
    is_tied = None if output is None else output.weight is table
    if is_given:
        x = table.detach().float()
    else:
        # A checkpoint may leave out the model's own prefix, and hold a shared table under any of its names.
        paths = [name for name, weight in network.named_parameters(remove_duplicate=False) if weight is table]
        endings = tuple(f".{'.'.join(path.split('.')[-2:])}" for path in paths)
        with blaming(source.location):
            found = read_weight(base, lambda name: f".{name}".endswith(endings) and "vision" not in name, progress)
            if not found or found[1].shape != table.shape:
                raise InputError(f"the weights hold no {paths[0]} of shape {list(table.shape)}")
        x = found[1]
    known = min(len(model.processor), len(x))  # tables are often padded to a round size
    labels = model.names(range(known)) + [f"⟨{row}⟩" for row in range(known, len(x))]
    parameters = sum(weight.numel() for weight in network.parameters())
    share = x.numel() / parameters

    def tokenize(text: str) -> list[int]:
        ids = list(model.processor(text, add_special_tokens=False)["input_ids"])
        if model.processor.unk_token_id in ids and model.processor.unk_token not in text:
            raise InputError(
                f"the model's tokenizer cannot spell {text.strip()!r}: it gives {model.processor.unk_token}"
            )
        return ids

    return Vectors(
        x,
        Names(labels),
        "token",
        notes=() if base == source else (f"This is the table of the adapter's base, {base.location}",),
        facts={
            "Table": f"{x.numel():,} parameters",
            "Share of the model": f"{share:.1%} of {parameters:,}",
            "Output layer": {True: "tied to this table", False: "a table of its own", None: "none"}[is_tied],
        },
        summary={"parameter_share": share, "tied": is_tied},
        tokenize=tokenize,
    )
