"""Which of Python's codecs an encoding's name stands for."""

import codecs
import re

from mldf.core.errors import InputError

_BYTE_ORDER_MARKS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
# The names of the WHATWG Encoding Standard that Python lacks, or takes for a narrower codec: files
# that are said to be latin1 or shift_jis mostly come from Windows, and use its extra characters.
_WEB_NAMES = {
    "utf-8": "unicode-1-1-utf-8 unicode11utf8 unicode20utf8",
    "utf-16-le": "utf-16 unicode unicodefeff csunicode ucs-2 iso-10646-ucs-2",
    "utf-16-be": "unicodefffe",
    "cp1252": "latin1 l1 iso-8859-1 iso_8859-1:1987 iso-ir-100 csisolatin1 cp819 ibm819 ascii "
    "us-ascii ansi_x3.4-1968",
    "cp1254": "latin5 l5 iso-8859-9 iso_8859-9:1989 iso-ir-148 csisolatin5",
    "cp874": "windows-874 dos-874 tis-620 iso-8859-11",
    "cp932": "shift_jis shift-jis sjis csshiftjis windows-31j",
    "cp949": "euc-kr cseuckr korean ksc5601 ksc_5601 ks_c_5601-1987 ks_c_5601-1989 csksc56011987 "
    "iso-ir-149 windows-949",
    "gbk": "gb2312 gb_2312 gb_2312-80 csgb2312 csiso58gb231280 chinese iso-ir-58",
    "big5hkscs": "big5 cn-big5 csbig5",
    "euc_jp": "cseucpkdfmtjapanese",
    "iso8859-6": "iso-8859-6-e iso-8859-6-i csiso88596e csiso88596i",
    "iso8859-7": "sun_eu_greek",
    "iso8859-8": "iso-8859-8-e iso-8859-8-i csiso88598e csiso88598i visual logical",
    "iso8859-15": "csisolatin9",
    "koi8-r": "koi koi8",
    "koi8-u": "koi8-ru",
    "mac-roman": "mac csmacintosh",
    "mac-cyrillic": "mac-ukrainian",
    "ascii": "user-defined",
}
_CODECS = {name: codec for codec, names in _WEB_NAMES.items() for name in names.split()}


def codec(encoding: str, start: bytes) -> str:
    """Return the codec for a file with these first bytes. A byte-order mark overrules the name."""
    name = re.sub("^(x-)+", "", encoding.strip().lower())
    name = re.sub(r"^iso[-_]?8859-?(\d+)$", r"iso-8859-\1", name)
    try:
        name = codecs.lookup(_CODECS.get(name, name)).name
    except (LookupError, ValueError):
        raise InputError(f"there is no encoding named {encoding!r}") from None
    return next(
        (each for each in _BYTE_ORDER_MARKS if start.startswith("\ufeff".encode(each))), name
    )
