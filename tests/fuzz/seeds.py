"""Writes the inputs that a fuzzer starts from: seeds.py TARGET FOLDER. It needs only the standard library."""

import random
import struct
import sys
from pathlib import Path

RANDOM = random.Random(1)


def records(count):
    return b"".join(RANDOM.randbytes(40) + b"\xff" * 8 for _ in range(count))


def frame(*words):
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(part), part) for part in parts)


def resp():
    book = frame("CREATE", "b") + frame("ADD", "b", records(3), "LABELS", "a", "", "ſ")
    ids, one = struct.pack("<3I", 2, 0, 9), records(1)
    talks = [
        b"PING\r\nECHO \"a\\x41 b\" \r\nHELLO 3 SETNAME 'me'\nCLIENT INFO\nCLIENT GETNAME\nSELECT 0\nQUIT\n",
        b"COMMAND DOCS top\nCOMMAND INFO add\nCOMMAND COUNT\nCOMMAND LIST\nHELP ping\nCONFIG GET max_[f]*\nINFO\n",
        b"CLIENT LIST ID 1 2\nSLOWLOG GET 3\nSLOWLOG LEN\nSLOWLOG RESET\nUSAGE\nCLIENT KILL ID 9\nCLIENT KILL fuzzer\n",
        b"POST / HTTP/1.1\r\nHost: x\r\n",
        b"CREATE m MODEL 'cell = \"hamming\"' ENCODER e\nDESCRIBE m\nLIBRARIES\nDROP m\n",
        book + frame("REMODEL", "b", 'cell = "absolute"'),
        book + b"RELABEL b 1 x 2 y\nREMOVE b 0 7\nLABELS b 0 1\nRECORDS b 2 IF x\nDUMP b 0\nDUMP b 1\n",
        book + b"RESTORE c 0 page\nRESTORE c 1 page LAST REPLACE\n",
        book
        + frame("LEARN", "b", records(2), "LABELS", "p", "q")
        + frame("LEARN", "b", one.hex(), "LABELS", "r", "TEXT"),
        book + frame("MATCH", "b", 2, 2, b"\0\xff\xff\0", "LABELLED") + b"MATCH b 1 2 00ff TEXT\n",
        book + b"MULTI\n" + frame("SCORE", "b", one) + b"REMOVE b 1\nLABELS b 1\nEXEC\nMULTI\nDISCARD\n",
        frame("CREATE", "b") + frame("ADD", "b", records(40)) + frame("WITHIN", "b", records(3)) * 4,
        book + frame("SCORE", "b", records(700)) + frame("PING"),
    ]
    for question in (["SCORE", "b"], ["TOP", "b", 2], ["WITHIN", "b"], ["SCORES", "b"]):
        packed = frame(*question, records(2)) * 2 + frame(*question, one, "IDS", ids) * 2
        talks += [book + packed, book + frame(*question, one.hex(), "TEXT", "IDS", ids, "LABELLED", "DISTINCT")]
        talks += [book + frame(*question, one.hex(), "TEXT") * 2]
    guarded = b"\xc5PING\nAUTH query\nCREATE b\nHELLO 3 AUTH default full\nCREATE b\n"
    return [bytes([RANDOM.randrange(64)]) + talk for talk in talks] + [guarded]


def npy():
    def file(descr, shape, data, fortran=False, version=1):
        header = f"{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
        return (
            b"\x93NUMPY"
            + bytes([version, 0])
            + struct.pack("<H" if version == 1 else "<I", len(header))
            + header
            + data
        )

    fields = "('known', '|u1'), ('classes', '<u2'), ('bound', '<u2'), ('limit', '<u4')"
    return [
        file(f"[('cells', '|u1', (32,)), ('metrics', '|u1', (7,)), {fields}]", (3,), records(3)),
        file("[('id', '<u4'), ('score', '<u2'), ('reserved', '<u2')]", (6,), records(1), version=2),
        file("'|u1'", (3, 32), records(2)),
        file("'|u1'", (3, 32), records(2), fortran=True),
        file("'<f4'", (2, 3, 2), records(1), fortran=True, version=3),
        file("'<U3'", (), bytes(12)),
    ]


def box():
    text = "a 1 2 30 40 0\nſt 5 6 7 8\n  9 9 12 12 1\n\n\t 3 3 4 4 0\nWordStr 1 2 3 4 0 #two words\n"
    lines = text.splitlines(keepends=True)
    return [each.encode() for each in (*lines, "".join(lines[:4]), "\ufeff" + text.replace("\n", "\r\n"))] + [
        lines[0].encode("utf-16")
    ]


def typed():
    code = RANDOM.randbytes(32).hex()
    texts = [
        ['id,label\n1,"a ""b"""\n2,\n', "Title\r\n\r\nn;Label;ID\r\n9;ſ;1\r\n;;\r\n", '1\t"\n2\t"\n'],
        [f"{code},a,\n0x{code} b\n# c\n", f'label;code\n"a;b";{code}\n;\n', f"\ufeffa,{code}\r#\t{code}\r"],
        ["a\n\nſt\n", "label\r\na\r\n\r\nb\r\n", "a\n \nb\n\n\n"],
        ["1-2,3", "-2; 3–"],
    ]
    return [bytes([4 * 3 + reader]) + text.encode() for reader, each in enumerate(texts) for text in each]


def pdf_page():
    return [
        b"q 90 0 0 60 0 0 cm /Scan Do Q BT 3 Tr (a) Tj ET",
        b"0 -60 90 0 0 60 cm /Scan Do 0 0 1 1 re f",
        b"q .5 0 0 1 0 0 cm /Form Do Q BI /W 1 /H 1 ID x EI",
    ]


def model():
    table = [[abs(row - column) for column in range(16)] for row in range(16)]
    texts = [
        'cell = "squared"\n[metrics]\nwidth = { weight = 4, power = 2, cap = 900 }\naspect = {}\n',
        "cell = 'hamming' # bits\nmetrics.area.cap = 0x10\nmetrics.'bottom'.weight = 1_0\n",
        f'cell = "absolute"\n[metrics]\nheight = {[1] * 256}\ntop = {[2] * 511}\n[metrics.bearing]\npower = 0\n',
        f"cell = {table}\n",
    ]
    return [text.encode() for text in texts]


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(globals()[sys.argv[1]]()):
        (folder / f"seed-{number}").write_bytes(seed)
