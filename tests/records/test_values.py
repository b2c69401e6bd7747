import pyarrow as pa
import pytest

from stsnn.records.values import Kind, read_column


def read(*sides):
    return read_column(*(pa.array(side, pa.large_string()) for side in sides))


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        (Kind.NUMBER, ["19.90", "1200", "-3", "0.5"], ["$19.9", "1,200.00", "\u22123", ".50"]),
        (Kind.NUMBER, ["1.234,50 €", "7,5", "12 kg"], ["1234.5", "7.50", "12"]),
        (
            Kind.DATE,
            ["2021-04-03", "2020-12-25", "1999-01-31", "2001-02-03T10:00:00"],
            ["April 3rd, 2021", "25 Dec 2020", "19990131", "Sat, 3 February 2001"],
        ),
        (Kind.DATE, ["03/04/2021", "25/12/2020"], ["04/03/2021", "12/25/2020"]),
        (Kind.DATE, ["03.04.21", "05.06.21"], ["2021-04-03", "2021-06-05"]),
        (Kind.CODE, ["(312) 555-0101", "SW1A 1AA"], ["312.555.0101", "sw1a1aa"]),
        (Kind.TEXT, ["Café  Noir", "12 Mill Lane"], [" CAFE\u00a0NOIR", "12 mill lane"]),
    ],
)
def test_spellings_of_a_value_are_one_and_other_values_are_not(kind, left, right):
    column = read(left, right)
    own, others = column.of_row.reshape(2, -1).tolist()
    assert (column.kind, own, len(set(own))) == (kind, others, len(left))


def test_blanks_and_cells_of_another_kind():
    column = read([None, "", " - ", "N/A", "on request", "1", "2", "3"])
    assert column.kind == Kind.NUMBER
    assert [column.values[at] for at in column.of_row] == [""] * 4 + ["on request", "1", "2", "3"]


def test_several_units_are_kept():
    assert len(set(read(["12a", "12b", "12"]).of_row.tolist())) == 3
