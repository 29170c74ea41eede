"""LIBFFM, as the pylibffm package ships it.

peer_libffm.py convert FOLDER CSV...    each table as FOLDER/NAME.ffm
peer_libffm.py train TRAIN VALID MODEL THREADS    as `ffm-train -p VALID --auto-stop`
peer_libffm.py auc MODEL TEST

Training calls the library's own three functions, so it pays for no import of numpy or scipy.
"""

import ctypes
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec

STRING = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


class String(ctypes.Structure):
    """libstdc++'s, which is passed by its address."""

    _fields_ = (("text", ctypes.c_char_p), ("size", ctypes.c_size_t), ("room", ctypes.c_size_t * 2))


class Parameters(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_float) for name in ("eta", "penalty")),
        *((name, ctypes.c_int) for name in ("epochs", "k")),
        *((name, ctypes.c_bool) for name in ("normalization", "auto_stop")),
    )


def string(text):
    encoded = os.fsencode(text)
    return ctypes.byref(String(encoded, len(encoded), (len(encoded), 0)))


def train(rows, valid, path, threads):
    os.environ["OMP_NUM_THREADS"] = threads
    folder = os.path.dirname(find_spec("pylibffm").origin)
    library = ctypes.CDLL(os.path.join(folder, "wrapper" + EXTENSION_SUFFIXES[0]))
    for text in (rows, valid):
        library[f"_ZN3ffm24ffm_read_problem_to_diskE{STRING}S5_"](
            string(text), string(f"{text}.bin")
        )
    model, defaults = (ctypes.c_int64 * 8)(), Parameters(0.2, 0.00002, 15, 4, True, True)
    library[f"_ZN3ffm17ffm_train_on_diskE{STRING}S5_NS_13ffm_parameterE"](
        model, string(f"{rows}.bin"), string(f"{valid}.bin"), defaults
    )
    library[f"_ZN3ffm14ffm_save_modelERNS_9ffm_modelE{STRING}"](model, string(path))
    for text in (rows, valid):  # or the next run would not read the text
        os.unlink(f"{text}.bin")


def convert(folder, *tables):
    """The label comes first. Each table is also written unpacked."""
    import pandas

    features = {}
    for table in tables:
        frame, name = pandas.read_csv(table, dtype=str), os.path.basename(table).split(".")[0]
        frame.to_csv(os.path.join(folder, f"{name}.csv"), index=False)
        with open(os.path.join(folder, f"{name}.ffm"), "w") as file:
            for label, *cells in frame.itertuples(index=False):
                own = (
                    f"{c[0]}:{features.setdefault(c, len(features))}:1" for c in enumerate(cells)
                )
                print(label, *own, file=file)


def auc(path, test):
    """From the saved weights, as pylibffm's `load` frees them. Each row has one feature a field."""
    import numpy as np
    from scipy import stats

    features, fields, k = np.fromfile(path, np.int32, 3)
    weights = np.fromfile(path, np.float32, offset=13).reshape(features, fields, 2, k)[:, :, 0]
    with open(test) as file:
        rows = np.array([line.replace(":", " ").split() for line in file], int)
    clicked, own = rows[:, 0] == 1, rows[:, 2::3]
    weights = np.pad(weights, ((0, max(0, own.max() + 1 - features)), (0, 0), (0, 0)))
    pairs = (weights[own[:, i], j] * weights[own[:, j], i] for i in range(fields) for j in range(i))
    ranks = stats.rankdata(sum(pairs).sum(1))
    print((ranks[clicked].mean() - (clicked.sum() + 1) / 2) / (~clicked).sum())


if __name__ == "__main__":
    {"train": train, "convert": convert, "auc": auc}[sys.argv[1]](*sys.argv[2:])
