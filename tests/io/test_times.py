import pandas as pd
import pytest

from skthreat.io import ReadError, ReadWarning, read_posts


@pytest.fixture
def times(save):
    def times(values, **options):
        table = pd.DataFrame({"text": "a", "Created At": values})
        return read_posts(save("a.csv", table.to_csv(index=False)), **options)["time"].tolist()

    return times


INSTANTS = pd.to_datetime(["2026-09-02 08:05Z", "2026-09-21 14:13Z"])


@pytest.mark.parametrize(
    "spelled",
    [
        *map(
            INSTANTS.strftime,
            [
                *("%Y-%m-%d %H:%M", "%Y/%m/%d %H:%M", "%Y%m%d%H%M%SZ", "%d.%m.%Y %H:%M"),
                *("%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y %H:%M", "%B %d, %Y %H:%M"),
                *("%a %b %d %H:%M:%S +0000 %Y", "%Y-%m-%d %H:%M:%S UTC", "%d-%b-%y %I:%M %p"),
            ],
        ),
        INSTANTS.tz_convert("Asia/Kolkata"),
        *(INSTANTS.as_unit(unit).astype("int64") for unit in ["s", "ms", "us", "ns"]),
        (INSTANTS - pd.Timestamp("1899-12-30", tz="UTC")) / pd.Timedelta(days=1),
        ["2 Sep 2026 08:05", "2026-09-21T10:13-04:00"],
    ],
    ids=lambda spelled: str(spelled[0]),
)
def test_spellings_of_the_same_instants(times, spelled):
    assert times(spelled) == list(INSTANTS)


def test_day_and_month_are_never_guessed(times):
    with pytest.raises(ReadError, match=r'"01/02/2026".*--day-first'):
        times(["01/02/2026"])
    with pytest.raises(ReadError, match="month first"):
        times(["13/02/2026 3:00 PM"], day_first=False)
    assert times(["01/02/2026"], day_first=True)[0].month == 2
    assert times(["01/02/2026"], day_first=False)[0].month == 1


def test_what_is_no_date_stays_empty(times):
    with pytest.warns(ReadWarning, match='left empty: 4 .*row 1, "now"'):
        assert pd.isna(times(["now", "14:13", "7", "1e999", ""])).all()
