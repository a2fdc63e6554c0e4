import pytest

from mldf import load_dataset

ROWS = "id,depth,flow,birds\n" + "".join(f"p{n},{n}.5,{2 * n},heron\n" for n in range(6))


def load(tmp_path, last_row):
    path = tmp_path / "ponds.csv"
    path.write_text(ROWS + last_row)
    return load_dataset(path, tags="birds")


@pytest.mark.parametrize("row", ["Total,18,30,", "TOTAL:,,30,", "Total,,,", ",18,30,"])
def test_a_last_row_of_totals_is_refused(tmp_path, row):
    with pytest.raises(ValueError, match="line 8 holds the totals"):
        load(tmp_path, row)


@pytest.mark.parametrize("row", ["Total,2.5,7,coot", "p6,18,7,coot"])
def test_a_last_row_that_only_resembles_one_is_data(tmp_path, row):
    assert load(tmp_path, row).Y.tolist() == [[1, 0]] * 6 + [[0, 1]]
