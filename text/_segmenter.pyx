"""Chinese word segmentation by cppjieba's rules: the best path through a dictionary, and an HMM."""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from sporeform.text._strings cimport (
    Buffer,
    Splitter,
    Strings,
    add_token,
    read_char,
    reserve,
)

import numpy as np

cnp.import_array()

cdef extern from *:
    """
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address) ((void)0)
    #endif
    """
    void prefetch(const void* address) noexcept nogil

cdef enum:
    LONGEST_WORD = 512
    # The states: a word's beginning, end and middle, and a word of a single character.
    B = 0
    E = 1
    M = 2
    S = 3

cdef double NEVER = -3.14e100
IMPOSSIBLE = NEVER

# A node of the trie stands for a prefix. Its key is the characters themselves if there are at most
# three, so that those nodes can be fetched ahead; otherwise the parent's number and a character.
cdef struct Node:
    uint64_t key
    double weight  # Minus infinity if the prefix is no word.
    uint32_t number
    uint32_t followers  # One bit for each next character, modulo 32.

cdef struct Trie:
    Node* nodes
    int shift

cdef struct Cell:
    double score
    uint32_t code
    uint32_t start
    uint32_t length
    uint8_t[4] came_from


cdef inline uint64_t child_key(const Node* parent, Py_ssize_t depth, uint32_t code) noexcept nogil:
    return (parent.key if depth < 3 else 1ULL << 42 | parent.number) << 21 | (code + 1)


cdef inline Py_ssize_t home(const Trie* trie, uint64_t key) noexcept nogil:
    return (key * 0x9E3779B97F4A7C15ULL) >> trie.shift


cdef inline Node* probe(const Trie* trie, uint64_t key) noexcept nogil:
    """Return the node with this key, or the free one that it would take, whose key is 0."""
    cdef Py_ssize_t at = home(trie, key)
    while trie.nodes[at].key != key and trie.nodes[at].key:
        at = (at + 1) & (~0ULL >> trie.shift)
    return trie.nodes + at


@cython.final
cdef class Dictionary:
    """Words with weights. A character that is no word weighs `lowest`."""

    cdef Trie* trie
    cdef Py_ssize_t count
    cdef double lowest
    # Every table so far, since other threads may still be reading one that was outgrown.
    cdef list tables

    def __cinit__(self, double lowest, Py_ssize_t expected_nodes):
        self.lowest, self.tables = lowest, []
        self.make_room(expected_nodes)

    cdef make_room(self, Py_ssize_t more):
        cdef Py_ssize_t capacity = 1 << (64 - self.trie.shift) if self.trie else 0, i
        if 8 * (self.count + more) < 5 * capacity:
            return
        cdef int bits = max(8 * (self.count + more) // 5, 8).bit_length()
        cdef cnp.ndarray table = np.zeros(((<Py_ssize_t>1 << bits) + 1, sizeof(Node)), np.uint8)
        self.tables.append(table)
        cdef Trie* trie = <Trie*>cnp.PyArray_DATA(table)
        trie.nodes, trie.shift = <Node*>trie + 1, 64 - bits
        for i in range(capacity):
            if self.trie.nodes[i].key:
                probe(trie, self.trie.nodes[i].key)[0] = self.trie.nodes[i]
        self.trie = trie

    def add(self, Strings words not None, weights):
        """Add words, or change their weights."""
        cdef cnp.ndarray values = np.ascontiguousarray(weights, np.float64)
        if cnp.PyArray_SIZE(values) != words.count:
            raise ValueError("words and weights differ in length")
        cdef Py_ssize_t i, at, depth
        cdef Node root = Node(0, 0, 0, 0)
        cdef Node* node
        cdef uint32_t code
        cdef uint64_t key
        for i in range(words.count):
            self.make_room(words.spans[i].size)
            node, at, depth = &root, 0, 0
            while at < words.spans[i].size:
                code = read_char(words.spans[i].data, &at)
                node.followers |= 1U << code % 32
                key = child_key(node, depth, code)
                node = probe(self.trie, key)
                if not node.key:
                    self.count += 1
                    node[0] = Node(key, -INFINITY, self.count, 0)
                depth += 1
            node.weight = (<double*>cnp.PyArray_DATA(values))[i]


@cython.final
cdef class Model:
    """A hidden Markov model over the states B, E, M and S, in logarithms.

    Args:
        emissions: For each state, a dict from characters to values.
    """

    cdef double[4] starts
    cdef double[4][4] moves
    cdef const int32_t* row_of
    cdef const double* rows
    cdef tuple arrays

    def __cinit__(self, starts, moves, emissions):
        self.starts, self.moves = starts, moves
        codes = [np.fromiter(map(ord, emission), np.int64, len(emission)) for emission in emissions]
        known = np.unique(np.concatenate(codes))
        row_of, rows = np.zeros(1 << 21, np.int32), np.full((len(known) + 1, 4), NEVER)
        row_of[known] = np.arange(1, len(known) + 1)
        for state in range(4):
            rows[row_of[codes[state]], state] = list(emissions[state].values())
        self.arrays = row_of, rows
        self.row_of, self.rows = <int32_t*>cnp.PyArray_DATA(row_of), <double*>cnp.PyArray_DATA(rows)

    cdef void viterbi(self, Cell* cells, Py_ssize_t count) noexcept nogil:
        """Set the length of each word in its first cell."""
        cdef double[4] scores, before
        cdef const double* emitted = self.rows + 4 * self.row_of[cells[0].code]
        cdef double best, score
        cdef Py_ssize_t i, end = count
        cdef int state, previous, chosen
        for state in range(4):
            scores[state] = self.starts[state] + emitted[state]
        for i in range(1, count):
            emitted = self.rows + 4 * self.row_of[cells[i].code]
            before = scores
            for state in range(4):
                best, chosen = NEVER, E
                for previous in range(4):
                    score = before[previous] + self.moves[previous][state] + emitted[state]
                    chosen += (score > best) * (previous - chosen)
                    best = score if score > best else best
                scores[state], cells[i].came_from[state] = best, chosen
        state = S if scores[S] > scores[E] else E
        for i in range(count - 1, 0, -1):
            state = cells[i].came_from[state]
            cells[i].length = end - i
            end = i if state == E or state == S else end
        cells[0].length = end

    cdef void regroup(self, Cell* cells, Py_ssize_t count) noexcept nogil:
        """Group characters into words: ASCII by rule, the rest by the model."""
        cdef Py_ssize_t i = 0, end
        cdef uint32_t code
        while i < count:
            code, end = cells[i].code, i + 1
            if code >= 0x80:
                while end < count and cells[end].code >= 0x80:
                    end += 1
            elif is_letter(code):
                while end < count and (is_letter(cells[end].code) or is_digit(cells[end].code)):
                    end += 1
            elif is_digit(code):
                while end < count and (is_digit(cells[end].code) or cells[end].code == c"."):
                    end += 1
            cells[i].length = end - i
            if code >= 0x80 and end - i > 1:
                self.viterbi(cells + i, end - i)
            i = end


cdef inline bint is_letter(uint32_t code) noexcept nogil:
    return <uint32_t>((code | 32) - 97) < 26


cdef inline bint is_digit(uint32_t code) noexcept nogil:
    return <uint32_t>(code - 48) < 10


cdef inline bint is_separator(uint32_t code) noexcept nogil:
    return code == 32 or code == 9 or code == 10 or code == 0xFF0C or code == 0x3002


cdef void best_path(const Trie* trie, double lowest, Cell* cells, Py_ssize_t count) noexcept nogil:
    """Set in each cell the length of the best word that starts there. One more cell must follow."""
    cdef Py_ssize_t i, depth, length, most
    cdef const Node* node
    cdef double best, score
    cdef uint32_t code
    cells[count].score = 0
    for i in range(count - 1, -1, -1):
        node = probe(trie, cells[i].code + 1)
        score = node.weight if node.key and node.weight > -INFINITY else lowest
        best = cells[i + 1].score + score
        depth, length, most = 1, 1, min(count - i, LONGEST_WORD)
        while depth < most:
            code = cells[i + depth].code
            if not node.followers >> code % 32 & 1:
                break
            node = probe(trie, child_key(node, depth, code))
            if not node.key:
                break
            depth += 1
            score = cells[i + depth].score + node.weight
            length += (score > best) * (depth - length)
            best = score if score > best else best
        cells[i].score, cells[i].length = best, length


@cython.final
cdef class Segmenter(Splitter):
    """Cut by the dictionary, by the model, or by the first and then the second for what is left."""

    cdef Dictionary dictionary
    cdef Model model

    def __cinit__(self, Dictionary dictionary, Model model):
        if dictionary is None and model is None:
            raise ValueError("a dictionary or a model is needed")
        self.dictionary, self.model = dictionary, model

    cdef int cut(
        self, const uint8_t* text, Py_ssize_t size, Strings out, Buffer* scratch
    ) except -1 nogil:
        cdef const Trie* trie = NULL
        cdef Py_ssize_t at = 0, count, start, i
        cdef uint64_t pair
        cdef uint32_t code
        cdef Cell* cells = <Cell*>reserve(scratch, (size + 1) * sizeof(Cell))
        if self.dictionary is not None:
            trie = self.dictionary.trie
        while at < size:
            count, pair = 0, 0
            while True:
                start = cells[count].start = at
                if at >= size:
                    break
                code = read_char(text, &at)
                if is_separator(code):
                    break
                cells[count].code = code
                count += 1
                pair = (pair << 21 | (code + 1)) & ((1ULL << 42) - 1)
                if trie and code >= 0x80:
                    prefetch(trie.nodes + home(trie, pair))
            self.group(trie, cells, count)
            i = 0
            while i < count:
                add_token(out, text, cells[i].start, cells[i + cells[i].length].start)
                i += cells[i].length
            if start < at:
                add_token(out, text, start, at)
        return 0

    cdef inline void group(self, const Trie* trie, Cell* cells, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i = 0, end
        if trie == NULL:
            self.model.regroup(cells, count)
            return
        best_path(trie, self.dictionary.lowest, cells, count)
        while self.model is not None and i < count:
            end = i
            while end < count and cells[end].length == 1:
                end += 1
            if end - i > 1:
                self.model.regroup(cells + i, end - i)
            i = end + cells[end].length if end < count else end
