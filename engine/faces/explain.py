"""The arithmetic behind a rebuilt face, one of its pixels, and one eigenface."""

from torch import Tensor

from ..explanation import Explanation, counted, number, operand, product_rows, step, sum_of_products
from ..pca import Pca
from .settings import Distance


def explain_rebuild(pca: Pca, face: Tensor, codes: Tensor, name: str) -> Explanation:
    k, ratios = len(codes), pca.explained_variance_ratio
    terms = " + ".join(rf"{operand(code, 3)}\,u_{{{index + 1}}}" for index, code in enumerate(codes[:2].tolist()))
    kept, total = float(pca.variances[:k].sum()), pca.total
    error = float((face - pca.rebuild(codes)).square().mean().sqrt())
    return Explanation(
        f"{name}, rebuilt from {counted(k, 'eigenface')}",
        [
            step("The mean plus a mix of eigenfaces", rf"\hat x = \mu + {terms}" + (r" + \cdots" if k > 2 else "")),
            step(
                "Variance kept, over all the faces",
                rf"\frac{{\lambda_1 + \cdots + \lambda_{{{k}}}}}{{\sum_i \lambda_i}}"
                rf" = \frac{{{number(kept)}}}{{{number(total)}}} = {number(kept / total)}",
            ),
            step("Root mean square error of this face", rf"\|x - \hat x\| / \sqrt{{{len(face)}}} = {number(error)}"),
        ],
        ("i", "coefficient", "variance"),
        list(zip(range(1, k + 1), codes.tolist(), ratios[:k].tolist(), strict=True)),
    )


def explain_pixel(pca: Pca, face: Tensor, codes: Tensor, row: int, column: int, width: int) -> Explanation:
    pixel = row * width + column
    entries = pca.components[: len(codes), pixel]
    mean, mix = float(pca.mean[pixel]), float(codes @ entries)
    c, u = codes.tolist(), entries.tolist()
    return Explanation(
        f"Pixel at row {row}, column {column}",
        [
            step(
                "Each coefficient times its eigenface here",
                rf"\sum_i c_i u_i = {number(mix)}",
                *sum_of_products(c, u, 3),
            ),
            step("Added to the mean", rf"\hat x = {number(mean)} + {operand(mix)} = {number(mean + mix)}"),
            step("The original", f"x = {number(float(face[pixel]))}"),
        ],
        ("i", "c", "u", "product"),
        [(index + 1, *numbers) for index, *numbers in product_rows(c, u)],
    )


def explain_component(pca: Pca, face: Tensor, index: int, name: str) -> Explanation:
    i, variance, total = index + 1, float(pca.variances[index]), pca.total
    direction, centred = pca.components[index], face - pca.mean
    u, x = direction.tolist(), centred.tolist()
    return Explanation(
        f"Eigenface {i}",
        [
            step("An eigenvector of the covariance matrix", rf"C\,u_{{{i}}} = {operand(variance)}\,u_{{{i}}}"),
            step(
                "Its share of the variance",
                rf"\frac{{\lambda_{{{i}}}}}{{\sum_j \lambda_j}} = \frac{{{number(variance)}}}{{{number(total)}}}"
                rf" = {number(variance / total)}",
            ),
            step(
                f"How much of it is in {name}",
                rf"c_{{{i}}} = u_{{{i}}}\cdot(x - \mu) = {number(float(direction @ centred))}",
            ),
        ],
        ("pixel", "u", "x − μ", "product"),
        product_rows(u, x),
    )


def explain_distance(a: Tensor, b: Tensor, distance: Distance, first: str, second: str) -> Explanation:
    """Between two prepared points."""
    left, right, title = a.tolist(), b.tolist(), f"From {first} to {second}"
    if distance == "cosine":
        cosine = float(a @ b)
        steps = [
            step(
                "The coefficients, scaled to length 1",
                rf"a\cdot b = {number(cosine)}",
                *sum_of_products(left, right, 3),
            ),
            step("The distance", rf"1 - a\cdot b = {number(1 - cosine)}"),
        ]
        return Explanation(
            title, steps, ("i", "a", "b", "product"), [(i + 1, *row) for i, *row in product_rows(left, right)]
        )
    squares = (a - b).square().tolist()
    caption = "Between the coefficients" + ", each over its standard deviation" * (distance == "whitened")
    lines = (
        rf"d^2 = ({number(left[0], 3)} - {operand(right[0], 3)})^2 + \cdots = {number(sum(squares))}",
        f"d = {number(sum(squares) ** 0.5)}",
    )
    rows = list(zip(range(1, len(left) + 1), left, right, squares, strict=True))
    return Explanation(title, [step(caption, *lines)], ("i", "a", "b", "(a − b)²"), rows)
