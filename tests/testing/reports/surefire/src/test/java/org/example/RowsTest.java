package org.example;

import org.junit.jupiter.api.*;

class RowsTest {
    @Test void keepsOrder() {}

    @Test @Disabled void sorts() {}

    @RepeatedTest(2) void repeats() {}

    @Nested
    class WhenEmpty {
        @Test void hasNoRows() {}

        @Test @Disabled void hasAHeader() {}
    }
}
