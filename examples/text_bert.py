"""Turn sentences into padded BERT inputs, as a script for MindSpore 1.x does.

    python examples/text_bert.py [FILE]

FILE holds one sentence per line. Without it, the script writes a few.
"""

import os
import sys
import tempfile

import mindspore.common.dtype as mstype
import mindspore.dataset as ds
import mindspore.dataset.text as text
import mindspore.dataset.transforms.c_transforms as ops
import numpy as np

SENTENCES = ["Spores drift far.", "Some spores wait for years, then grow.", "Ferns grow.", "Wait!"]
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


def create_dataset(path, max_seq_len=10, batch_size=2):
    words = ds.TextFileDataset(path, shuffle=False).map(text.BasicTokenizer(lower_case=True))
    vocab = text.Vocab.from_dataset(words, ["text"], special_tokens=SPECIAL_TOKENS)

    dataset = ds.TextFileDataset(path, shuffle=False)
    dataset = dataset.map(text.BertTokenizer(vocab, lower_case=True), input_columns=["text"])
    dataset = dataset.map(ops.Slice(slice(0, max_seq_len - 2)), input_columns=["text"])
    marks = ops.Concatenate(prepend=np.array(["[CLS]"], "S"), append=np.array(["[SEP]"], "S"))
    dataset = dataset.map(marks, input_columns=["text"])
    dataset = dataset.map(text.Lookup(vocab, "[UNK]"), ["text"], ["text_ids"])
    dataset = dataset.map(ops.PadEnd([max_seq_len], 0), input_columns=["text_ids"])
    dataset = dataset.map(
        operations=ops.Duplicate(),
        input_columns=["text_ids"],
        output_columns=["text_ids", "mask_ids"],
        column_order=["text_ids", "mask_ids"],
    )
    dataset = dataset.map(ops.Mask(ops.Relational.NE, 0, mstype.int32), input_columns=["mask_ids"])
    return dataset.batch(batch_size), vocab


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        source = sys.argv[1] if len(sys.argv) > 1 else os.path.join(work, "sentences.txt")
        if len(sys.argv) == 1:
            with open(source, "w", encoding="utf-8") as file:
                file.write("\n".join(SENTENCES))
        dataset, vocab = create_dataset(source)
        for text_ids, mask_ids in dataset.create_tuple_iterator(output_numpy=True):
            for ids, mask in zip(text_ids, mask_ids, strict=True):
                print(mask.sum(), *vocab.ids_to_tokens(ids.tolist()))
