"""The arithmetic behind a rebuilt face, one of its pixels, and one eigenface."""

from torch import Tensor

from ..explanation import Explanation, number, operand, product_rows, step, sum_of_products
from ..pca import Pca


def explain_rebuild(pca: Pca, face: Tensor, codes: Tensor, name: str) -> Explanation:
    k, ratios = len(codes), pca.explained_variance_ratio
    terms = " + ".join(rf"{operand(code, 3)}\,u_{{{index + 1}}}" for index, code in enumerate(codes[:2].tolist()))
    kept, total = float(pca.spectrum[:k].sum()), float(pca.spectrum.sum())
    error = float((face - pca.rebuild(codes)).square().mean().sqrt())
    return Explanation(
        f"{name}, rebuilt from {k} eigenfaces",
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
    i, variance, total = index + 1, float(pca.spectrum[index]), float(pca.spectrum.sum())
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
