import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum.iso7064 import mod_11_2

from scans import idcard


@given(st.text("0123456789", min_size=17, max_size=17), st.sampled_from("0123456789X"))
def test_the_check_code_is_iso_7064(digits, code):
    assert idcard.check(digits).printed_code == mod_11_2.calc_check_digit(digits)
    if mod_11_2.is_valid(digits + code):
        assert idcard.check(digits + code).complete
    else:
        with pytest.raises(idcard.WrongCode):
            idcard.check(digits + code)


@pytest.mark.parametrize(
    "typed", ["53010219200508011x", "530102-19200508 011X", "５３０１０２１９２００５０８０１１ｘ"]
)
def test_a_number_is_accepted_as_people_type_it(typed):
    assert idcard.check(typed) == idcard.IdNumber("53010219200508011", complete=True)


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("5301021920050801²", "'²' is not a digit"),
        ("530102200508011", "old card"),
        ("5.30102E+17", "spreadsheet"),
        ("530102192005080000", "ends in 000"),
        ("530102192005080112", "should be X, not 2"),
        ("5301021920050801X", "16 digits"),
        ("53010219200508X112", "last character"),
        ("", "length is 0"),
    ],
)
def test_an_invalid_number_gets_its_reason(typed, reason):
    with pytest.raises(idcard.InvalidId, match=reason):
        idcard.check(typed)


def test_an_impossible_birth_date_is_only_a_warning():
    assert "birth date" in idcard.check("53010219200230011").warning
    assert "birth date" in idcard.check("53010229200228011").warning
    assert idcard.check("53010219200229011").warning == ""


@pytest.mark.parametrize("form", ["'{}X", '"{}x"', '="{}X"', "{}Ⅹ", "{}×"])
def test_a_spreadsheets_quotes_and_look_alikes_of_x_are_accepted(form):
    assert idcard.check(form.format("53010219200508011")).complete


@pytest.mark.parametrize(
    "line",
    [
        "身份证号：{}X",
        "张三{}x男",
        "7,{}X,checked",
        "1 {}X 13800138000",
        "ID {} X",
        "Li Wei\t{}X\t1920-05-08",
        '"{}X";"Xu"',
        "{}X Xu Li",
    ],
)
def test_an_id_is_found_in_its_line(line):
    assert idcard.check(idcard.find(line.format("53010219200508011"))).complete


def test_a_digit_after_a_tab_is_another_column():
    number = idcard.check(idcard.find("44052418800101001\t5"))
    assert not number.complete
    assert number.code == 4


@pytest.mark.parametrize(
    "line",
    ["{} 5", "Li {}-5", "Li {}45", "Li {} 45", "{}²", "{}Y", "{}X9", "{}4 X", "{0}4,{0}4"],
)
def test_no_part_of_a_number_passes_for_an_id(line):
    with pytest.raises(idcard.InvalidId):
        idcard.check(idcard.find(line.format("44052418800101001")))
