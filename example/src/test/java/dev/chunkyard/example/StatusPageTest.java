package dev.chunkyard.example;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

/** The page in a real browser. Each subject has a file of its own, and all share one server and one browser. */
class StatusPageTest {
    private static Page page;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        page = new Page(folder);
    }

    @AfterEach
    void leave() {
        page.leave();
    }

    @AfterAll
    static void stop() throws IOException {
        if (page != null) page.close();
    }

    @Nested
    class Maps extends PageMapCases {
        Maps() {
            super(StatusPageTest.page);
        }
    }

    @Nested
    class Selections extends PageSelectionCases {
        Selections() {
            super(StatusPageTest.page);
        }
    }

    @Nested
    class Links extends PageLinkCases {
        Links() {
            super(StatusPageTest.page);
        }
    }

    @Nested
    class Lists extends PageListCases {
        Lists() {
            super(StatusPageTest.page);
        }
    }

    @Nested
    class Servers extends PageServerCases {
        Servers() {
            super(StatusPageTest.page);
        }
    }
}
