"""Small randomly initialised models with a word-level tokenizer, for tests that need no network."""

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, PreTrainedTokenizerFast

TEXT = "the cat sat on the mat because it was tired and the dog lay by the door"
WORDS = ["<unk>", "<pad>", "<s>", *dict.fromkeys(TEXT.split())]
SIZES = {
    "vocab_size": len(WORDS),
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 64,
    "initializer_range": 0.2,  # the usual 0.02 gives nearly uniform maps, which hide mistakes
    "pad_token_id": 1,
    "bos_token_id": 2,
    "eos_token_id": 0,
}


def tiny_tokenizer(starts=False):
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    if starts:
        words.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 2)])
    return PreTrainedTokenizerFast(tokenizer_object=words, unk_token="<unk>", bos_token="<s>")


def tiny_model(model_type, kind=AutoModel, **options):
    with torch.device("cpu"):
        torch.manual_seed(0)
        return kind.from_config(
            AutoConfig.for_model(model_type, **{**SIZES, **options}), attn_implementation="eager"
        ).eval()


def save_tiny(folder, model_type="llama", **options):
    with torch.device("cpu"):
        tiny_model(model_type, AutoModelForCausalLM, **options).save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return folder
