package dev.chunkyard.world;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class GlobTest {
    @Property(seed = "1")
    void matchesAsItsRegularExpressionDoes(
            @ForAll @Chars({'a', 'b', '*'}) @StringLength(max = 6) String pattern,
            @ForAll @Chars({'a', 'b'}) @StringLength(max = 8) String name) {
        assertThat(new Glob(pattern).matches(name)).isEqualTo(name.matches(pattern.replace("*", ".*")));
    }
}
