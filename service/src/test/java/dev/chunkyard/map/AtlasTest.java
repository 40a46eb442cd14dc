package dev.chunkyard.map;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.commit.Batch;
import dev.chunkyard.disk.LocalDisk;
import dev.chunkyard.format.BlockState;
import dev.chunkyard.format.Box;
import dev.chunkyard.format.ChunkData;
import dev.chunkyard.format.ChunkEdit;
import dev.chunkyard.format.ChunkEncoder;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.format.EditCodec;
import dev.chunkyard.format.Paletted;
import dev.chunkyard.format.SectionData;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.testkit.TestWorlds;
import dev.chunkyard.world.Names;
import dev.chunkyard.world.Settings;
import dev.chunkyard.world.TestStore;
import dev.chunkyard.world.World;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AtlasTest {
    @TempDir
    Path data;

    private final AtomicReference<Instant> now = new AtomicReference<>(Instant.EPOCH);
    private TestStore test;
    private Atlas atlas;

    @BeforeEach
    void start() throws IOException {
        Terrain.write(data.resolve("worlds/flat"), 2, Terrain::flat);
        var settings = new Settings(2, 64 << 20, 256, Duration.ofHours(1), 64 << 20, 0, 1, Duration.ofMillis(1));
        test = new TestStore(new LocalDisk(), data, settings);
        atlas = Atlas.of(reader(test.registry), test.store.feed(), 8 * Raster.BYTES, now::get, test.registry);
    }

    @AfterEach
    void stop() throws IOException {
        atlas.close();
        test.close();
    }

    @Test
    void anEditRepaintsOnlyItsChunkAndGivesThePictureThatAFreshDrawingDoes() throws IOException {
        Place place = place("flat");
        relight("flat");
        for (int level = 0; level <= Tile.MAX_LEVEL; level++) {
            Tile tile = new Tile(place, level, -1, -1);
            Tile other = new Tile(place, level, 0, 0);
            Atlas.Picture before = atlas.picture(tile, Layer.TERRAIN);
            String otherStamp = atlas.stamp(other);
            double read = chunksRead();

            // In place of stone, so that no light changes. From afar it takes a few blocks to change a pixel.
            for (int x = -30; x < -20; x++) test.set("flat", x, -1, -20 - level, "gold_block");

            assertThat(atlas.stamp(tile)).isNotEqualTo(before.stamp());
            assertThat(atlas.stamp(other)).isEqualTo(otherStamp);
            Atlas.Picture after = atlas.picture(tile, Layer.TERRAIN);
            assertThat(chunksRead() - read).isOne();
            assertThat(after.stamp()).isEqualTo(atlas.stamp(tile));
            try (Atlas fresh = Atlas.of(
                    reader(new SimpleMeterRegistry()), test.store.feed(), now::get, new SimpleMeterRegistry())) {
                assertThat(after.png())
                        .isNotEqualTo(before.png())
                        .isEqualTo(fresh.picture(tile, Layer.TERRAIN).png());
            }
        }
    }

    @Test
    void aSlopeIsBrightTowardsTheNorthWestAndCastsShadeBehind() throws IOException {
        test.set("flat", 10, 3, 10, "stone");
        BufferedImage image = image(new Tile(place("flat"), 0, 0, 0), Layer.TERRAIN);
        int level = Colours.red(image.getRGB(5, 5));
        assertThat(Colours.red(image.getRGB(10, 10))).isGreaterThan(level);
        assertThat(Colours.red(image.getRGB(10, 11))).isLessThan(level);
        assertThat(image.getRGB(0, 0)).as("at the edge").isEqualTo(image.getRGB(5, 5));
        assertThat(image.getRGB(48, 0)).as("beyond the last chunk").isZero();
    }

    @Test
    void aLampLightsTheTileNextDoor() throws IOException {
        relight("flat");
        Tile west = new Tile(place("flat"), 0, -1, 0);
        int dark = image(west, Layer.LIGHT).getRGB(255, 8);
        test.set("flat", 0, 0, 8, "torch");
        test.chunk("flat", new ChunkPos(-1, 0));
        BufferedImage lit = image(west, Layer.LIGHT);
        assertThat(Colours.red(lit.getRGB(255, 8))).isGreaterThan(Colours.red(lit.getRGB(250, 8)));
        assertThat(Colours.red(lit.getRGB(250, 8))).isGreaterThan(Colours.red(dark));
        assertThat(lit.getRGB(230, 8)).isEqualTo(dark);
    }

    @Test
    void watchingAMapLetsItsWorldLeaveMemory() throws IOException {
        Tile tile = new Tile(place("flat"), 0, 0, 0);
        Atlas.Picture first = atlas.picture(tile, Layer.TERRAIN);
        await().until(() -> gauge("chunkyard.worlds.open") == 0);

        assertThat(atlas.picture(tile, Layer.TERRAIN).png()).isEqualTo(first.png());
        assertThat(atlas.stamp(tile)).isEqualTo(first.stamp());
        assertThat(gauge("chunkyard.worlds.open")).isZero();

        test.set("flat", 1, -1, 1, "gold_block");
        assertThat(atlas.picture(tile, Layer.TERRAIN).png()).isNotEqualTo(first.png());
    }

    @Test
    void tilesAndEditsGoWithTheirWorld() throws IOException {
        test.set("flat", 1, 0, 1, "stone");
        Tile old = new Tile(place("flat"), 0, 0, 0);
        assertThat(atlas.picture(old, Layer.TERRAIN).png()).isNotEmpty();

        try (World world = test.store.catalogue().open("flat")) {
            test.store.admin().delete(world);
        }
        test.store.admin().create("flat");

        assertThat(gauge("chunkyard.map.cache")).isZero();
        assertThat(atlas.edits().in(old.place(), Box.EVERYWHERE, 10)).isEmpty();
        assertThatThrownBy(() -> atlas.picture(old, Layer.TERRAIN))
                .hasMessageContaining("deleted, renamed or replaced");
        assertThat(atlas.picture(new Tile(place("flat"), 0, 0, 0), Layer.TERRAIN)
                        .png())
                .isEmpty();
    }

    @Test
    void aWorldThatIsEditedUnderAnotherNameIsDrawnAgain() throws IOException {
        Tile tile = new Tile(place("flat"), 0, 0, 0);
        byte[] before = atlas.picture(tile, Layer.TERRAIN).png();
        rename("flat", "away");
        test.set("away", 1, -1, 1, "gold_block");
        rename("away", "flat");
        assertThat(atlas.picture(tile, Layer.TERRAIN).png()).isNotEqualTo(before);
    }

    @Test
    void theCacheKeepsItsBoundAndAnEvictedTileKeepsItsStamp() throws IOException {
        Place place = place("flat");
        Map<Tile, String> stamps = new HashMap<>();
        for (int level = 0; level <= Tile.MAX_LEVEL; level++) {
            for (int corner = 0; corner < 4; corner++) {
                Tile tile = new Tile(place, level, -(corner & 1), -(corner >> 1));
                stamps.put(tile, atlas.picture(tile, Layer.TERRAIN).stamp());
            }
        }
        assertThat(gauge("chunkyard.map.cache")).isBetween(1.0 * Raster.BYTES, 8.0 * Raster.BYTES);
        stamps.forEach((tile, stamp) -> assertThat(atlas.stamp(tile)).isEqualTo(stamp));
    }

    @Test
    void aTileOfManyChunksReadsASampleAndHasNoHoles() throws IOException {
        int side = 66;
        Path regions = data.resolve("worlds/wide/region");
        for (int i = 0; i < side * side; i++) writeSlab(regions, new ChunkPos(i % side, i / side), "stone");

        BufferedImage image = image(new Tile(place("wide"), 3, 0, 0), Layer.TERRAIN);

        assertThat(side * side).isGreaterThan(Drawing.MAX_CHUNKS);
        assertThat(chunksRead()).isEqualTo(side * side / 4.0);
        assertThat(image.getRGB(0, 0, 2 * side, 2 * side, null, 0, 2 * side)).containsOnly(image.getRGB(0, 0));
        assertThat(image.getRGB(0, 0)).isNotZero();
        assertThat(image.getRGB(2 * side, 0)).isZero();
    }

    @Test
    void aMapOpensOnAnIslandFarOutInTheVoid() throws IOException {
        Path regions = data.resolve("worlds/island/region");
        for (ChunkPos pos : new ChunkPos(0, 0).around(17)) writeSlab(regions, pos, "air");
        writeSlab(regions, new ChunkPos(-301, 200), "stone");

        Box box = atlas.builtArea(place("island")).orElseThrow();

        assertThat(List.of(box.minX(), box.minZ(), box.maxX(), box.maxZ())).containsExactly(-4816, 3200, -4801, 3215);
        test.store.admin().create("empty");
        assertThat(atlas.builtArea(place("empty"))).isEmpty();
    }

    @Test
    void recentEditsComeNewestFirstAndAreForgottenAfterAnHour() throws IOException {
        Place place = place("flat");
        test.set("flat", 0, 0, 0, "glowstone");
        now.set(now.get().plusSeconds(60));
        test.set("flat", -20, 0, 0, "stone");

        var newest = new RecentEdits.Edit(new ChunkPos(-2, 0), Duration.ZERO);
        var older = new RecentEdits.Edit(new ChunkPos(0, 0), Duration.ofSeconds(60));
        assertThat(atlas.edits().in(place, Box.EVERYWHERE, 10)).containsExactly(newest, older);
        assertThat(atlas.edits().in(place, new Box(0, 0, 0, 9, 0, 9), 10)).containsExactly(older);
        now.set(Instant.EPOCH.plus(RecentEdits.WINDOW));
        assertThat(atlas.edits().in(place, Box.EVERYWHERE, 10)).hasSize(1);
    }

    @Test
    void generatedChunksAppearButCountAsEditsOnlyIfBuiltOn() throws IOException {
        Tile tile = new Tile(place("flat"), 0, 1, 1);
        assertThat(atlas.picture(tile, Layer.TERRAIN).png()).isEmpty();
        ChunkPos builtOn = new ChunkPos(20, 20);
        ChunkEdit stone = ChunkEdit.builder()
                .block(0, BlockState.AIR, BlockState.parse("stone"))
                .build();

        test.save(
                "flat",
                TestStore.creating(Terrain.flat(new ChunkPos(16, 16))),
                new Batch.Item(
                        builtOn, EditCodec.encode(stone), ChunkEncoder.encodeBare(Terrain.flat(builtOn)), true, 0, 0));

        assertThat(image(tile, Layer.TERRAIN).getRGB(0, 0)).isNotZero();
        assertThat(atlas.edits().in(tile.place(), Box.EVERYWHERE, 10))
                .extracting(RecentEdits.Edit::chunk)
                .containsExactly(builtOn);
    }

    @Test
    void theRealNetherShowsLavaAndForestsAndNoRoof() throws IOException {
        Optional<Path> nether = TestWorlds.find("nether-1.21.8");
        assumeTrue(nether.isPresent(), "CHUNKYARD_TEST_WORLDS is not set");
        TestWorlds.copy(nether.get(), data.resolve("worlds/nether"));

        int[] pixels =
                image(new Tile(place("nether"), 0, -1, -1), Layer.TERRAIN).getRGB(32, 32, 200, 200, null, 0, 200);

        assertThat(IntStream.of(pixels).filter(pixel -> Colours.red(pixel) > 180))
                .hasSizeGreaterThan(1000);
        assertThat(IntStream.of(pixels).filter(pixel -> Colours.green(pixel) > 2 * Colours.red(pixel)))
                .hasSizeGreaterThan(1000);
    }

    private static void writeSlab(Path regions, ChunkPos pos, String block) throws IOException {
        var section =
                new SectionData(Paletted.uniform(Paletted.BLOCKS, BlockState.parse(block)), SectionData.EMPTY.biomes());
        PlainAnvil.write(regions, pos, ChunkEncoder.encode(ChunkData.of(pos, 0, List.of(section)), null));
    }

    private Place place(String name) throws IOException {
        try (World world = test.store.catalogue().open(name)) {
            return new Place(world.ref(), Names.OVERWORLD);
        }
    }

    private void relight(String name) throws IOException {
        try (World world = test.store.catalogue().open(name)) {
            test.store.relight().run(world.dimension(""), Box.EVERYWHERE, _ -> {});
        }
    }

    private void rename(String name, String newName) throws IOException {
        try (World world = test.store.catalogue().open(name)) {
            test.store.admin().rename(world, newName);
        }
    }

    private BufferedImage image(Tile tile, Layer layer) throws IOException {
        return ImageIO.read(new ByteArrayInputStream(atlas.picture(tile, layer).png()));
    }

    private double chunksRead() {
        return test.registry.get("chunkyard.map.chunks").counter().count();
    }

    private double gauge(String name) {
        return test.registry.get(name).gauge().value();
    }

    private MapReader reader(MeterRegistry registry) {
        return new MapReader(
                test.store.volume(), test.store.catalogue(), test.store.loads(), test.store.background(), registry);
    }
}
