import zipfile
from dataclasses import replace

import numpy as np
import pytest

from eigenscope import InputError
from eigenscope.engine.explanation import Selection

ROWS = [(user, item, 1 + (user * item) % 5) for user in range(1, 9) for item in range(10, 16) if (user + item) % 3]


def test_every_fifth_row_of_movielens(compute, data, write):
    header, *lines = (data / "ratings/ml-latest-small/ratings.csv").read_text().splitlines()
    known, held = (
        write(f"{is_held}.csv", "\n".join([header, *(row for at, row in enumerate(lines) if (at % 5 == 4) == is_held)]))
        for is_held in (False, True)
    )
    result = compute("ratings", known, test=str(held))
    arrays, rows = result.arrays(), [line.split(",") for line in lines[4::5]]
    users, items = ({name: at for at, name in enumerate(arrays[side])} for side in ("users", "items"))
    errors = []
    for user, item, rating, _ in rows:
        guess = arrays["mean"] + arrays["user_biases"][users[user]]
        if item in items:
            guess += (
                arrays["item_biases"][items[item]]
                + arrays["user_factors"][users[user]] @ arrays["item_factors"][items[item]]
            )
        errors.append(np.clip(guess, 0.5, 5) - float(rating))
    assert result.summary()["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))), abs=1e-5)
    assert result.summary()["rmse"] <= 0.85
    assert compute("ratings", known, test=str(held), rank=0).summary()["rmse"] == pytest.approx(0.861, abs=0.003)
    assert result.checks()[0].passed
    assert not replace(result, reached=replace(result.factors, items=1.1 * result.factors.items)).checks()[0].passed


def test_your_ratings_bring_their_genre(compute):
    result = compute(
        "ratings",
        mine="Horror 1=5; Horror 2=5; Horror 3=5; Horror 4=5; Comedy 1=1; Drama 1=2; Western 1=2",
        item="Sci-fi 2",
    )
    summary = result.summary()
    assert sum(entry["title"].startswith("Horror") for entry in summary["recommended"]) >= 4  # a sixth of all are
    assert "Horror 1" not in [entry["title"] for entry in summary["recommended"]]
    assert all(entry["title"].startswith("Sci-fi") for entry in summary["similar"])
    item, value = result.recommended[3]
    assert result.explain(Selection("item", item)).steps[0].lines[1] == f"= {value:.4g}"


@pytest.mark.parametrize(
    ("name", "header", "row", "titles"),
    [
        ("u.data", "", "{}\t{}\t{}\t881250949", ("u.item", "10|Léon (1994)|x|0")),
        ("ratings.dat", "", "{}::{}::{}::978300760", ("movies.dat", "10::Léon (1994)::Crime|Drama")),
        (
            "ratings.csv",
            "userId,movieId,rating,timestamp\r\n",
            "{},{},{}.0,1\r",
            ("movies.csv", "movieId,title\n10,Léon (1994)"),
        ),
        ("shop.csv", "Export\n\nStars;Product;Customer\n", "{2},0;{1};{0}", None),
    ],
)
def test_each_way_of_saving_gives_the_same_ratings(compute, write, name, header, row, titles):
    path = write(name, header + "\n".join(row.format(*values) for values in ROWS))
    paths = [path]
    if titles:
        paths += [path.parent, path.with_name("ml.zip")]
        with zipfile.ZipFile(paths[-1], "w") as archive:
            for file in (path, write(*titles)):
                archive.write(file, f"ml/{file.name}")
    for source in paths:
        ratings = compute("ratings", source).ratings
        found = zip(ratings.triples.users, ratings.triples.items, ratings.triples.values, strict=True)
        assert [(int(ratings.users[u]), int(ratings.items[i]), value) for u, i, value in found] == ROWS
        assert ratings.titles[0] == ("Léon (1994)" if titles else "10")


def test_repeats_and_slips(compute, write):
    text = "user,item,rating\n" + "\n".join("{},{},{}".format(*row) for row in ROWS)
    result = compute("ratings", write("r.csv", f"{text}\n1,10,4.5"))
    assert (len(result.ratings.triples), result.ratings.triples.values[-1]) == (len(ROWS), 4.5)
    with pytest.raises(InputError, match=f"line {len(ROWS) + 2}: 'good'"):
        compute("ratings", write("r.csv", f"{text}\n1,10,good"))


def test_a_test_file_is_matched_by_id_and_its_overlap_is_counted(compute, write):
    path = write("r.csv", "user,item,rating\n" + "\n".join("{},{},{}".format(*row) for row in ROWS))
    write("movies.csv", "movieId,title\n10,Not of these")
    result = compute("ratings", path, test=str(write("t.csv", "user,item,rating\n1.0,10.0,3\n99,10,2\n2,10,1")))
    assert [note[:29] for note in result.notes] == ["1 of 3 test ratings are of an", "1 of 3 test ratings are in th"]
    assert result.ratings.titles[0] == "10"
