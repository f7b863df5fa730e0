DATETIME_FORMAT = "Y年n月j日 H:i"
MONTH_DAY_FORMAT = "n月j日"
# Digits are grouped in threes, as banks write amounts and as the desk's own sentences write counts.
THOUSAND_SEPARATOR = ","
NUMBER_GROUPING = 3
