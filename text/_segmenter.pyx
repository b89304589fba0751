"""Chinese word segmentation by cppjieba's rules: the best path through a dictionary, and an HMM."""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from sporeform.text._bytes cimport prefetch
from sporeform.text._splitters cimport Splitter
from sporeform.text._strings cimport Buffer, Span, Strings, add_token, read_char, reserve

import numpy as np

cnp.import_array()

cdef enum:
    LONGEST_WORD = 512
    # About how many characters are looked up together.
    BATCH = 128
    # Single characters with a key below this have a place of their own, before the hashed nodes.
    DIRECT = 0x10000
    PAIR_BITS = 21
    # How many words before its turn a new one's nodes are fetched.
    AHEAD = 12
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
    # One bit for the hash of each pair of characters that starts a word. It fits in the cache.
    uint8_t* pairs

# The work on one character. Two cells that are outside any span follow the last.
cdef struct Cell:
    uint32_t code
    # Its first byte, and the length in characters of the word that starts here.
    uint32_t start
    uint32_t length
    # False for the separators, which no word crosses.
    bint in_span
    # For the dictionary.
    double score
    double pair_weight
    const Node* pair
    # For the model. The first cells also list the runs that it gets.
    double[4] states
    uint32_t run_start
    uint32_t run_length


cdef inline uint64_t child_key(const Node* parent, Py_ssize_t depth, uint32_t code) noexcept nogil:
    return (parent.key if depth < 3 else 1ULL << 42 | parent.number) << 21 | (code + 1)


cdef inline Py_ssize_t hashed(uint64_t key, int shift) noexcept nogil:
    return (key * 0x9E3779B97F4A7C15ULL) >> shift


cdef inline Py_ssize_t home(const Trie* trie, uint64_t key) noexcept nogil:
    return hashed(key, trie.shift)


cdef inline Node* node_for(const Trie* trie, uint64_t key) noexcept nogil:
    """Return the node with this key, or the free one that it would take, whose key is 0."""
    if key < DIRECT:
        return trie.nodes - DIRECT + key
    cdef Py_ssize_t at = home(trie, key)
    while trie.nodes[at].key != key and trie.nodes[at].key:
        at = (at + 1) & (~0ULL >> trie.shift)
    return trie.nodes + at


cdef inline bint is_followed(const Node* node, uint32_t code) noexcept nogil:
    """Tell whether the prefix may go on with this character."""
    return node.followers >> code % 32 & 1


cdef inline void fetch_nodes(const Trie* trie, const Span* word) noexcept nogil:
    cdef Py_ssize_t at = 0
    cdef uint64_t key = 0
    while at < word.size and not key >> 42:
        key = key << 21 | (read_char(word.data, &at) + 1)
        prefetch(trie.nodes + home(trie, key) * (key >= DIRECT))


@cython.final
cdef class Dictionary:
    """Words with frequencies out of `total`. A character that is no word has `least`."""

    cdef Trie* trie
    cdef Py_ssize_t count
    cdef double total, lowest
    # Every table so far, since other threads may still be reading one that was outgrown.
    cdef list tables
    cdef cnp.ndarray pairs

    def __cinit__(self, double total, double least, Py_ssize_t expected_nodes):
        self.total, self.lowest, self.tables = total, log(least / total), []
        self.pairs = np.zeros(1 << PAIR_BITS - 3, np.uint8)
        self.make_room(expected_nodes)

    cdef make_room(self, Py_ssize_t more):
        cdef Py_ssize_t capacity = 1 << (64 - self.trie.shift) if self.trie else 0, i
        if 8 * (self.count + more) < 5 * capacity:
            return
        cdef int bits = max(8 * (self.count + more) // 5, 8).bit_length()
        cdef Py_ssize_t length = 1 + DIRECT + (<Py_ssize_t>1 << bits) + 1
        cdef cnp.ndarray table = np.zeros((length, sizeof(Node)), np.uint8)
        self.tables.append(table)
        cdef Trie* trie = <Trie*>cnp.PyArray_DATA(table)
        trie.nodes, trie.shift = <Node*>trie + 1 + DIRECT, 64 - bits
        trie.pairs = <uint8_t*>cnp.PyArray_DATA(self.pairs)
        for i in range(-DIRECT if capacity else 0, capacity):
            if self.trie.nodes[i].key:
                node_for(trie, self.trie.nodes[i].key)[0] = self.trie.nodes[i]
        self.trie = trie

    def add(self, Strings words not None, frequencies):
        """Add words, or change their frequencies."""
        cdef cnp.ndarray values = np.ascontiguousarray(frequencies, np.float64)
        if cnp.PyArray_SIZE(values) != words.count:
            raise ValueError("words and frequencies differ in length")
        cdef Py_ssize_t i, at, depth, bit
        cdef Node root = Node(0, 0, 0, 0)
        cdef Node* node
        cdef uint32_t code
        cdef uint64_t key
        for i in range(words.count):
            self.make_room(words.spans[i].size)
            fetch_nodes(self.trie, words.spans + min(i + AHEAD, words.count - 1))
            node, at, depth = &root, 0, 0
            while at < words.spans[i].size:
                code = read_char(words.spans[i].data, &at)
                node.followers |= 1U << code % 32
                key = child_key(node, depth, code)
                node = node_for(self.trie, key)
                if not node.key:
                    self.count += 1
                    node[0] = Node(key, -INFINITY, self.count, 0)
                depth += 1
                if depth == 2:
                    bit = hashed(key, 64 - PAIR_BITS)
                    self.trie.pairs[bit >> 3] |= 1 << (bit & 7)
            # NumPy's logarithm varies with the CPU in its last bit, which would break ties anew.
            node.weight = log((<double*>cnp.PyArray_DATA(values))[i] / self.total)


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
        # Unlike `np.unique`, this imports nothing.
        known = np.flatnonzero(np.bincount(np.concatenate(codes)))
        row_of, rows = np.zeros(1 << 21, np.int32), np.full((len(known) + 1, 4), NEVER)
        row_of[known] = np.arange(1, len(known) + 1)
        for state in range(4):
            rows[row_of[codes[state]], state] = list(emissions[state].values())
        self.arrays = row_of, rows
        self.row_of, self.rows = <int32_t*>cnp.PyArray_DATA(row_of), <double*>cnp.PyArray_DATA(rows)

    cdef inline const double* emitted(self, const Cell* cell) noexcept nogil:
        return self.rows + 4 * self.row_of[cell.code]

    cdef inline double arrival(self, const Cell* before, int previous, int state) noexcept nogil:
        return before.states[previous] + self.moves[previous][state]

    cdef void viterbi(self, Cell* cells, Py_ssize_t count) noexcept nogil:
        """Set the length of each word in its first cell."""
        cdef const double* emitted = self.emitted(cells)
        cdef double best, score
        cdef Py_ssize_t i, end = count
        cdef int state, previous, chosen
        for state in range(4):
            cells[0].states[state] = self.starts[state] + emitted[state]
        for i in range(1, count):
            emitted = self.emitted(cells + i)
            for state in range(4):
                best = NEVER
                for previous in range(4):
                    score = self.arrival(cells + i - 1, previous, state) + emitted[state]
                    best = score if score > best else best
                cells[i].states[state] = best
        state = S if cells[count - 1].states[S] > cells[count - 1].states[E] else E
        # Only the states on the best path need to know where they came from: the first that ties.
        for i in range(count - 1, 0, -1):
            emitted, score, chosen = self.emitted(cells + i), cells[i].states[state], 0
            for previous in range(3):
                chosen += (chosen == previous) & (
                    self.arrival(cells + i - 1, previous, state) + emitted[state] != score
                )
            state = chosen if score > NEVER else E
            cells[i].length = end - i
            end += (state & 1) * (i - end)  # E and S end a word.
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
    return (code == 32) | (code == 9) | (code == 10) | (code == 0xFF0C) | (code == 0x3002)


cdef inline uint64_t pair_key(const Cell* cell) noexcept nogil:
    return <uint64_t>(cell[0].code + 1) << 21 | (cell[1].code + 1)


cdef void fetch_pairs(const Trie* trie, Cell* cells, Py_ssize_t count) noexcept nogil:
    """Note in `length` whether a word may start with each pair, and in `pair` where to look."""
    cdef Py_ssize_t i, bit
    cdef uint64_t key
    for i in range(count):
        key = pair_key(cells + i)
        bit = hashed(key, 64 - PAIR_BITS)
        # The pairs that start no word all look at one place, where they find none.
        cells[i].length = trie.pairs[bit >> 3] >> (bit & 7) & 1
        cells[i].pair = trie.nodes + home(trie, key) * cells[i].length
        prefetch(cells[i].pair)
        prefetch(&cells[i].pair[1].followers)


cdef void find_pairs(const Trie* trie, double lowest, Cell* cells, Py_ssize_t count) noexcept nogil:
    """Note the weight of each character, alone and with the next, and in `length` whether a longer
    word may start there.

    No step waits for the one before, so the processor overlaps their cache misses.
    """
    cdef const Node* node
    cdef const Node* first
    cdef Py_ssize_t i
    cdef uint64_t key
    cdef bint found
    cdef double[2] weights = [lowest, 0]
    cdef double[2] pair_weights = [-INFINITY, 0]
    for i in range(count):
        node = node_for(trie, cells[i].code + 1)
        # Indexing spares branches that the processor could not predict.
        weights[1] = node.weight
        cells[i].score = weights[(node.key != 0) & (node.weight > -INFINITY)]
        key, first = pair_key(cells + i), cells[i].pair
        first += (first.key != key) & (first.key != 0)
        if cells[i].length & (first.key != key) & (
            (first.key != 0) | (first == trie.nodes + (~0ULL >> trie.shift) + 1)
        ):
            first = node_for(trie, key)
        found = (first.key == key) & cells[i].in_span & cells[i + 1].in_span
        pair_weights[1] = first.weight
        cells[i].pair_weight = pair_weights[found]
        cells[i].pair = first
        cells[i].length = found & is_followed(first, cells[i + 2].code)
        key = key << 21 | (cells[i + 2].code + 1)
        prefetch(trie.nodes + home(trie, key * cells[i].length))


cdef void best_path(const Trie* trie, Cell* cells, Py_ssize_t count) noexcept nogil:
    """Set in each cell the length of the best word that starts there."""
    cdef Py_ssize_t i, depth, length
    cdef const Node* node
    cdef double best = 0, after_next = 0, score
    cells[count].score = 0
    for i in range(count - 1, -1, -1):
        score, after_next = after_next + cells[i].pair_weight, best
        # Each span sums from 0, since rounding decides ties.
        best = (best + cells[i].score) * cells[i].in_span
        length = 1 + (score > best)
        best = score if score > best else best
        if cells[i].length:
            node = cells[i].pair
            for depth in range(2, LONGEST_WORD):
                if not cells[i + depth].in_span & is_followed(node, cells[i + depth].code):
                    break
                node = node_for(trie, child_key(node, depth, cells[i + depth].code))
                if not node.key:
                    break
                score = cells[i + depth + 1].score + node.weight
                length += (score > best) * (depth + 1 - length)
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
        cdef const Trie* trie = NULL if self.dictionary is None else self.dictionary.trie
        cdef Py_ssize_t at = 0, count, first, end, i
        cdef Cell[256] few
        cdef Cell* cells = few
        cdef Cell* cell
        if size >= 254:
            cells = <Cell*>reserve(scratch, (size + 2) * sizeof(Cell))
        while at < size:
            count = 0
            while at < size:
                cell = cells + count
                cell.start, cell.length = at, 1
                cell.code = read_char(text, &at)
                cell.in_span = not is_separator(cell.code)
                if self.model is not None:
                    prefetch(self.model.row_of + cell.code)
                if trie:
                    prefetch(trie.nodes - DIRECT + (cell.code + 1) % DIRECT)
                    if count:
                        prefetch(trie.pairs + (hashed(pair_key(cell - 1), 64 - PAIR_BITS) >> 3))
                count += 1
                if count >= BATCH and not cell.in_span:
                    break
            for end in range(count, count + 2):
                cell = cells + end
                cell.start, cell.length, cell.code, cell.in_span = at, 1, 0, False
            if trie:
                fetch_pairs(trie, cells, count)
            for i in range(0 if self.model is None else count):
                prefetch(self.model.emitted(cells + i))
            if trie:
                find_pairs(trie, self.dictionary.lowest, cells, count)
                best_path(trie, cells, count)
            if self.model is not None:
                self.regroup_singles(cells, count)
            first = 0
            while first < count:
                end = first + cells[first].length
                add_token(out, text, cells[first].start, cells[end].start)
                first = end
        return 0

    cdef inline void regroup_singles(self, Cell* cells, Py_ssize_t count) noexcept nogil:
        """Hand each run of words of one character to the model. Listing them needs no branch."""
        cdef Py_ssize_t i = 0, first = 0, runs = 0
        cdef bint ends_run
        while i <= count:
            ends_run = (cells[i].length > 1) | (not cells[i].in_span)
            cells[runs].run_start, cells[runs].run_length = first, i - first
            runs += ends_run & (i - first > 1)
            i += cells[i].length
            first += ends_run * (i - first)
        for i in range(runs):
            self.model.regroup(cells + cells[i].run_start, cells[i].run_length)
