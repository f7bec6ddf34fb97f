"""Regenerates the embeddings lab's sample: `.venv/bin/python -m scripts.word_sample`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import eigenscope

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
GROUPS = {
    "people": "man woman king queen prince princess boy girl father mother son daughter brother sister uncle aunt "
    "husband wife he she grandfather grandmother nephew niece actor actress waiter waitress emperor empress baby child",
    "animals": "cat dog horse cow sheep goat pig chicken duck rabbit mouse lion tiger bear wolf fox deer elephant "
    "giraffe zebra monkey whale dolphin shark eagle owl sparrow frog snake turtle kitten puppy",
    "food": "bread cheese butter milk egg rice pasta pizza soup salad apple banana lemon grape cherry tomato potato "
    "carrot onion garlic chocolate cake cookie honey sugar salt coffee tea wine beer sushi noodles",
    "countries": "France Germany Italy Spain Portugal Greece Poland Sweden Norway Ireland Russia Turkey Egypt Kenya "
    "Nigeria India China Japan Korea Thailand Vietnam Australia Canada Cuba Peru Chile Argentina England",
    "capitals": "Paris Berlin Rome Madrid Lisbon Athens Warsaw Stockholm Oslo Dublin Moscow Ankara Cairo Nairobi "
    "Abuja Delhi Beijing Tokyo Seoul Bangkok Hanoi Canberra Ottawa Havana Lima Santiago London Vienna",
    "mathematics": "matrix vector tensor scalar eigenvalue eigenvector determinant rank projection rotation integral "
    "derivative gradient equation theorem proof algebra geometry calculus probability variance covariance triangle "
    "polynomial logarithm fraction cosine dimension",
    "feelings": "happy sad angry afraid calm proud ashamed jealous lonely bored excited anxious grateful hopeful "
    "furious joyful miserable nervous surprised disgusted love hate joy grief fear hope pride shame",
    "music": "piano guitar violin cello flute trumpet drum harp saxophone clarinet orchestra choir melody harmony "
    "rhythm chord opera jazz blues symphony concert singer composer song",
    "sport": "football basketball tennis golf cricket rugby baseball hockey swimming cycling skiing boxing rowing "
    "volleyball marathon stadium referee coach athlete tournament medal goalkeeper archery surfing",
    "weather": "rain snow wind storm thunder lightning cloud fog sunshine frost hail drought flood hurricane tornado "
    "rainbow breeze blizzard winter summer autumn spring humid monsoon",
}

words = {word: group for group, text in GROUPS.items() for word in text.split()}
with TemporaryDirectory() as folder:
    Path(folder, "words.txt").write_text("\n".join(words))
    vectors = eigenscope.compute("embeddings", Path(folder, "words.txt"), embedder=MODEL).arrays()["vectors"]
target = Path(__file__).resolve().parents[1] / "resources" / "samples" / "words.npz"
np.savez_compressed(target, vectors=vectors.astype(np.float16), words=list(words), group=list(words.values()))
