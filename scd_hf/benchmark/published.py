"""Other people's figures, F1 in percent. Those of the two protocols must never share a table."""

from scd_hf.benchmark.pairs import TEN_PAIRS


def _row(*figures: float) -> dict[str, float]:
    return dict(zip((*TEN_PAIRS, "mean"), figures, strict=True))


# Sun, Zhang, Mensah, Aletras, Mao and Liu (WWW 2023), under the `paper` protocol.
PAPER_WORD2VEC = {
    "published teacher": _row(52.10, 57.46, 48.02, 24.88, 28.48, 33.09, 48.08, 40.92, 50.75, 45.35, 42.87),
    "published student": _row(55.39, 63.69, 56.52, 47.19, 45.48, 50.69, 52.66, 41.22, 52.39, 44.28, 50.95),
    "published η = 0": _row(59.18, 71.40, 61.85, 48.22, 48.52, 52.25, 57.81, 40.13, 52.78, 45.95, 53.80),
    "published η = 1": _row(57.76, 67.49, 59.06, 47.83, 46.13, 51.03, 55.62, 42.40, 53.80, 54.01, 53.51),
    "published SCD": _row(59.52, 71.40, 61.85, 48.30, 48.67, 52.58, 59.68, 42.40, 54.45, 54.01, 55.28),
}
PAPER_BERT = {"published BERT-SCD": _row(64.10, 67.61, 64.75, 55.83, 51.33, 58.92, 55.64, 49.76, 49.62, 53.29, 57.08)}
PAPER_MMD = {
    "published teacher MMD": _row(0.215, 0.197, 0.415, 0.364, 0.170, 0.263, 0.198, 0.134, 0.158, 0.106, 0.222),
    "published student MMD": _row(0.041, 0.040, 0.046, 0.035, 0.094, 0.080, 0.054, 0.042, 0.045, 0.043, 0.052),
    "published teacher's source F1": {"mean": 73.65},
    "published student's source F1": {"mean": 73.59},
}

FULL = {
    "BERT-base, source only": _row(54.29, 46.74, 44.63, 22.31, 30.66, 33.33, 37.02, 36.88, 32.03, 38.06, 37.60),
    "BERT-E-UDA (2020)": _row(59.07, 55.24, 56.40, 34.21, 30.68, 38.25, 54.00, 44.25, 42.40, 40.83, 45.53),
    "BERT-E-CDRG (2021)": _row(59.17, 68.62, 58.85, 47.61, 54.29, 42.20, 55.56, 41.77, 35.43, 36.53, 50.00),
    "DA2LM with FMIM (2023)": {"mean": 53.79},
    "MMT, tuned on target test": _row(63.27, 68.26, 63.59, 52.75, 57.71, 59.75, 52.73, 43.85, 36.91, 39.76, 53.86),
}
FULL_WITH_POLARITY = {"CDRG": {"mean": 43.41}, "MMT": {"mean": 44.00}, "DA2LM with FMIM": {"mean": 45.94}}
# Deng et al. (ACL 2023), as another paper quotes it.
TRIPLETS = {"BGCA": {"mean": 55.80}}
