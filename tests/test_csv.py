"""The reader that `cluster`, `model` and `predict` share, seen through `perfloom table`."""

import random
from pathlib import Path

import pytest
from harness import perfloom

CLEAN = "Kernel name,Bytes,time\ncopy,1024,0.5\n'-O2,9007199254740993,\nscan,3,-1250.25\n"


def read(text, status=0):
    Path("in.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    done = perfloom("table", "in.csv", status=status)
    return done.stderr if status else done.stdout


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , ").replace(", \n", ", NA\n"),
        'My "runs, of May\n\n' + CLEAN.replace("scan", "\n,,\nscan"),
        "Runs,,,\nDate:,2026,,\n,,,\n" + CLEAN.replace("\n", ",\n"),
        "Runs, by size, in May\n\n" + CLEAN,
        CLEAN.replace("scan", "Kernel name,Bytes,time\nscan"),
        '"Kernel name","Bytes","time"\n"copy","1,024",50%\n-O2,9007199254740993,#N/A\nscan,+3,"-1,250.25"',
        "sep=;\nKernel name;Bytes;time\ncopy;1.024;0,5\n-O2;9007199254740993;\nscan;3;\u22121 250,25",
        'Kernel name,Bytes,time\ncopy,1024,"0,5"\n-O2,9007199254740993,\nscan,3,"-1250,25"',
    ],
)
def test_as_people_save_it(text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        'size\n8\n""\n16\n',
        "a,b\n",
        "size,1,2,4\nsmall,0.5,0.25,0.125\n",
        'name,cores,t\n"two\nlines, ""quoted""","0,2",0.5\na;b,oops,1.5\n',
        "region,t\na,1\nb,2\ntotal,7\n",
    ],
)
def test_what_perfloom_writes_reads_back(text):
    assert read(text) == text


def test_row_names_need_no_header():
    assert read('"","x"\n"1",2.5\n"2",3\n') == "row,x\n1,2.5\n2,3\n"


def test_many_rows_keep_their_order_and_lines():
    text = "n,half\n" + "".join(f"{n},{n}.5\n" for n in range(3000))
    assert read(text) == text
    assert "line 1002 has 3 cells" in read(text.replace("000.5", "000,5"), status=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it holds no table"),
        ("1,2.5\n2,3.5\n", "line 1 holds numbers, not the columns' names"),
        ("a,b\nx,1,2\ny,3,4\n", "line 2 has 3 cells, but the header in line 1 has 2"),
        ("a,b\n1,2\n3,4\n5,6\n7", "line 5 has 1 cells"),
        ("a,a\n1,2\n", "it has two columns named a"),
        ('a,b\n1,2\n3,"4\n', "line 3: a quote is never closed"),
        ('a,b\n1,"1,024"\n', "line 2: '1,024' in column b may have a decimal comma or a thousands"),
        ("a;b\n1;1.024\n", "line 2: '1.024' in column b may have a decimal point or a thousands"),
        ("a;b\n1;1.5\n2;2,5\n", "line 3: '2,5' in column b stands among numbers with a decimal point"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4: 'Total' sums up other rows"),
        ("a,b\nx,1\ny,2\nMean,1.5\nStdev,0.7\n", "line 4: 'Mean' sums up other rows"),
        ("a,b,c\nx,1,5\ny,2,6\n,3,11\n", "line 4: it sums up other rows"),
        ("a,b\n1,2\n".encode("utf-16"), "it is not UTF-8 text"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    assert f"in.csv: {message}" in read(text, status=2)


def test_a_word_in_the_first_row_does_not_make_a_metric_the_names_of_rows():
    Path("in.csv").write_text("a,b,c\n#DIV/0!,1,5\n2.5,4,3\n3.5,2,9\n1.5,8,1\n")
    assert (
        "line 2: column a holds numbers, but here '#DIV/0!'" in perfloom("cluster", "in.csv", status=2).stderr
    )


def test_short_numbers_read_exactly():
    generator = random.Random(1)
    digits = ["".join(generator.choices("0123456789", k=generator.randrange(1, 19))) for _ in range(3000)]
    cells = [
        generator.choice(["", "-"]) + text[:place] + "." * (place < len(text)) + text[place:]
        for text in digits
        for place in [generator.randrange(len(text) + 1)]
    ]
    Path("numbers.csv").write_text("row,x\n" + "".join(f"a,{cell}\n" for cell in [*cells, "-"]))
    *read, dash = [line[2:] for line in perfloom("table", "numbers.csv").stdout.splitlines()[1:]]
    assert [float(cell) for cell in read] == [float(cell) for cell in cells]
    assert dash == "'-"
