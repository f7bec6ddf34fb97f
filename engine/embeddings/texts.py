"""Lines of text as vectors: by latent semantic analysis, or by a sentence model."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..errors import InputError, blaming
from ..explanation import counted
from ..progress import Progress, silent
from ..readers.hub import fetch
from ..readers.text import read_text
from ..sources import Source
from .vectors import Vectors

SENTENCE_MODELS = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
_WORD = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_][\w\u0900-\u0dff]+"  # Chinese and Japanese go by the character
_MANY_LINES = 20  # from which a word in over half of them is left out
_TERMS = 8
_BATCH_TOKENS = 2048


def by_lsa(lines: Vectors, rank: int | None) -> Vectors:
    """TF-IDF ≈ UΣVᵀ. A line's vector is its row of UΣ, and a topic is a row of Vᵀ."""
    from scipy.sparse.linalg import svds
    from sklearn.feature_extraction.text import TfidfVectorizer

    count = len(lines.labels)
    weigher = TfidfVectorizer(token_pattern=_WORD, stop_words="english", max_df=0.5 if count >= _MANY_LINES else 1.0)
    try:
        weights = weigher.fit_transform(lines.labels[:])  # (lines, terms)
    except ValueError as error:
        raise InputError("the text has no words that tell its lines apart") from error
    rank = min(rank or min(max(count // 4, 3), 100), *weights.shape)
    if 2 * rank >= min(weights.shape):
        _, sigma, topics = np.linalg.svd(weights.toarray(), full_matrices=False)
    else:
        _, sigma, topics = svds(weights, rank, random_state=0)
    order = np.argsort(-sigma)[:rank]
    sigma, topics = sigma[order], topics[order]
    topics *= np.where(topics.max(1) < -topics.min(1), -1, 1)[:, None]
    terms = weigher.get_feature_names_out()
    listed = [", ".join(terms[np.argsort(-topic)[:_TERMS]]) for topic in topics]

    def rows_of(matrix: Any) -> Tensor:
        rows = matrix @ topics.T
        rows[np.linalg.norm(rows, axis=1) < 1e-9] = 0  # what is left of a line that no topic covers is rounding
        return torch.from_numpy(rows).float()

    return replace(
        lines,
        x=rows_of(weights),
        columns=[f"{index + 1}: {', '.join(text.split(', ')[:2])}" for index, text in enumerate(listed)],
        facts={"Embedded by": f"LSA of {counted(len(terms), 'term')}"},
        summary={"topics": [text.split(", ") for text in listed]},
        understood={**lines.understood, "embedder": "lsa", "rank": rank},
        embed=lambda text: rows_of(weigher.transform([text]))[0],
        topics=list(zip(range(1, rank + 1), sigma.tolist(), listed, strict=True)),
    )


def by_model(lines: Vectors, source: Source, device: torch.device, progress: Progress) -> Vectors:
    """The mean of a line's last hidden states, or its first, as the model's sentence-transformers files say."""
    from ..readers.model import load_model

    model = load_model(source, "float32", device, progress)
    with blaming(source.location):
        modules = [
            str(module.get("type")).rpartition(".")[2] for module in _json(source, "modules.json", progress) or []
        ]
        pooling = _json(source, "1_Pooling/config.json", progress) or {}
        mode = pooling.get("pooling_mode") or "+".join(
            key[13:] for key, on in pooling.items() if on is True and key.startswith("pooling_mode_")
        )
        if "Dense" in modules or mode not in ("", "mean", "mean_tokens", "cls", "cls_token"):
            raise InputError("only sentence models that take the mean or the first token can be used")
        if model.network.main_input_name != "input_ids" or model.config.is_encoder_decoder:
            raise InputError(f"a {model.config.model_type} model does not embed sentences")
        stated = (_json(source, "sentence_bert_config.json", progress) or {}).get("max_seq_length")
    most, network = stated or model.context_length or 512, model.network.base_model

    def embed(texts: list[str], progress: Progress) -> tuple[Tensor, int]:
        ids = model.processor(texts, truncation=True, max_length=most)["input_ids"]
        order, rows = sorted(range(len(ids)), key=lambda row: -len(ids[row])), []
        start = 0
        while start < len(order):  # lines of about one length go together, so that little is padding
            progress("Embedding the lines", start / len(order))
            longest = max(len(ids[order[start]]), 1)
            batch = [ids[row] for row in order[start : start + max(_BATCH_TOKENS // longest, 1)]]
            tokens = torch.tensor([row + [0] * (longest - len(row)) for row in batch], device=device)
            mask = torch.arange(longest, device=device) < torch.tensor(list(map(len, batch)), device=device)[:, None]
            with model.one_pass("sdpa" if network._supports_sdpa else None):
                states = network(input_ids=tokens, attention_mask=mask.long()).last_hidden_state
            mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
            rows.append(states[:, 0].clone() if mode.startswith("cls") else mean)
            start += len(batch)
        x = torch.cat(rows)[torch.tensor(order, device=device).argsort()]
        return normalize(x) if "Normalize" in modules else x, sum(len(row) >= most for row in ids)

    x, cut = embed(lines.labels[:], progress)
    return replace(
        lines,
        x=x,
        notes=(*lines.notes, *[f"The model reads {most} tokens of a line, which cuts {cut:,} short"] * bool(cut)),
        facts={"Embedded by": source.name},
        understood={**lines.understood, "embedder": source.location},
        embed=lambda text: embed([text], silent)[0][0],
    )


def _json(source: Source, name: str, progress: Progress) -> Any:
    path = fetch(source, name, progress, optional=True)
    try:
        return path and json.loads(read_text(path))
    except ValueError as error:
        raise InputError(f"{name} is damaged or cut short") from error
