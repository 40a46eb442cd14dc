package dev.chunkyard.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PalettedTest {
    @ParameterizedTest
    @CsvSource({
        "64, 2, 1",
        "64, 3, 2",
        "64, 5, 3",
        "64, 17, 5",
        "64, 64, 6",
        "4096, 2, 4",
        "4096, 16, 4",
        "4096, 17, 5",
        "4096, 65, 7",
        "4096, 257, 9",
        "4096, 4096, 12"
    })
    void cellsArePackedAsTheGamePacksThem(int cells, int size, int bits) {
        short[] indices = new short[cells];
        for (int cell = 0; cell < cells; cell++) indices[cell] = (short) (cell % size);
        Paletted<Integer> packed = Paletted.pack(numbers(size), indices);
        assertThat(packed.words()).isEqualTo(words(cells, size, bits));
        assertThat(Paletted.packed(cells, numbers(size), packed.words()).indices())
                .isEqualTo(indices);
    }

    @ParameterizedTest
    @CsvSource({"3, 5", "3, 8", "20, 10"})
    void wordsThatAreWiderThanNeededAreReadAndEdited(int size, int bits) {
        var changes = new CellChanges.Builder<Integer>();
        changes.add(4095, 4095 % size, -1);
        Paletted<Integer> edited =
                Paletted.packed(4096, numbers(size), words(4096, size, bits)).with(changes.build());
        for (int cell = 0; cell < 4096; cell++) assertThat(edited.get(cell)).isEqualTo(cell == 4095 ? -1 : cell % size);
    }

    private static List<Integer> numbers(int size) {
        return IntStream.range(0, size).boxed().toList();
    }

    private static long[] words(int cells, int size, int bits) {
        int perWord = 64 / bits;
        long[] words = new long[Math.ceilDiv(cells, perWord)];
        for (int cell = 0; cell < cells; cell++)
            words[cell / perWord] |= (long) (cell % size) << (cell % perWord * bits);
        return words;
    }
}
