import pytest

from socialcore.common.references import Reference, apa, bibtex, in_text
from socialcore.features.catalogue import KINDS, NETWORKS
from socialcore.report import references
from socialcore.studies.public import PRESETS


@pytest.mark.parametrize(
    ("work", "text"),
    [
        (
            PRESETS["london"].reference,
            "DeBruine, L., & Jones, B. (2017). Face Research Lab London Set (Version 5) "
            "[Data set]. figshare. https://doi.org/10.6084/m9.figshare.5047666.v5",
        ),
        (
            KINDS["dlib_descriptor"].citation,
            "King, D. E. (2009). Dlib-ml: A machine learning toolkit. Journal of Machine Learning "
            "Research, 10, 1755–1758.",
        ),
        (
            NETWORKS["vgg_face"].citation,
            "Parkhi, O. M., Vedaldi, A., & Zisserman, A. (2015). Deep face recognition. In British "
            "Machine Vision Conference.",
        ),
        (
            NETWORKS["inception"].citation,
            "Szegedy, C., et al. (2015). Going deeper with convolutions. arXiv:1409.4842.",
        ),
    ],
)
def test_the_apa_entry(work, text):
    assert apa(work) == text


@pytest.mark.parametrize(
    ("work", "short"),
    [
        (references.CRONBACH, "Cronbach, 1951"),
        (references.SHROUT, "Shrout & Fleiss, 1979"),
        (references.SONG, "Song et al., 2017"),
        (Reference("Oquab, M. and others", 2023, "A title", "arXiv:1"), "Oquab et al., 2023"),
        ("Öz, É. (2020). Why? Mind, 3, 1–2.", "Öz, É. (2020). Why? Mind, 3, 1–2"),
        ("Our lab, unpublished.", "Our lab, unpublished"),
    ],
)
def test_the_short_form(work, short):
    assert in_text(work) == short


def test_bibtex_has_each_field():
    assert bibtex([references.SHROUT]) == (
        "@article{shrout1979,\n"
        "  author = {Shrout, P. E. and Fleiss, J. L.},\n"
        "  title = {{Intraclass correlations: Uses in assessing rater reliability}},\n"
        "  year = {1979},\n"
        "  journal = {Psychological Bulletin},\n"
        "  volume = {86},\n"
        "  number = {2},\n"
        "  pages = {420--428},\n"
        "  doi = {10.1037/0033-2909.86.2.420}\n"
        "}\n"
    )


def test_a_users_own_citations_stay_text_and_get_their_own_keys():
    entries = bibtex([r"50% of \x {", "Another"])
    assert r"note = {50\% of \textbackslash{}x \textbraceleft{}}" in entries
    assert "@misc{study,\n" in entries
    assert "@misc{study-2,\n" in entries
