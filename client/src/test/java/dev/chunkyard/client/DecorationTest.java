package dev.chunkyard.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkyard.client.internal.entity.Decoration;
import dev.chunkyard.client.internal.entity.Decorations;
import dev.chunkyard.format.ChunkPos;
import dev.chunkyard.testkit.PlainAnvil;
import dev.chunkyard.testkit.TestWorlds;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import net.kyori.adventure.key.Key;
import net.kyori.adventure.nbt.CompoundBinaryTag;
import net.kyori.adventure.nbt.ListBinaryTag;
import net.kyori.adventure.nbt.TagStringIO;
import net.kyori.adventure.text.Component;
import net.kyori.adventure.text.format.NamedTextColor;
import net.kyori.adventure.text.format.TextDecoration;
import net.minestom.server.MinecraftServer;
import net.minestom.server.component.DataComponents;
import net.minestom.server.coordinate.Pos;
import net.minestom.server.coordinate.Vec;
import net.minestom.server.entity.Entity;
import net.minestom.server.entity.EntityType;
import net.minestom.server.entity.EquipmentSlot;
import net.minestom.server.entity.MetadataDef;
import net.minestom.server.event.instance.InstanceChunkLoadEvent;
import net.minestom.server.instance.Chunk;
import net.minestom.server.instance.ChunkLoader;
import net.minestom.server.instance.InstanceContainer;
import net.minestom.server.instance.block.Block;
import net.minestom.server.item.ItemStack;
import net.minestom.server.item.Material;
import net.minestom.server.network.NetworkBuffer;
import net.minestom.server.network.packet.server.play.DestroyEntitiesPacket;
import net.minestom.server.network.packet.server.play.EntityEquipmentPacket;
import net.minestom.server.network.packet.server.play.EntityMetaDataPacket;
import net.minestom.server.network.packet.server.play.SetPassengersPacket;
import net.minestom.server.network.packet.server.play.SpawnEntityPacket;
import net.minestom.server.registry.RegistryKey;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DecorationTest extends OnAFlatWorld {
    private static final ChunkPos ORIGIN = new ChunkPos(0, 0);
    private static final String HERE = "Pos:[1.5d,2d,3.5d]";
    private static final String STAND = "{id:'minecraft:armor_stand'," + HERE + "}";

    @ParameterizedTest
    @ValueSource(strings = {"lobby-26.1.2", "allblocks-1.20.5"})
    void aRealWorldsDecorationReachesAPlayer(String name) throws IOException {
        assumeTrue(TestWorlds.find(name).isPresent());
        Map<ChunkPos, List<CompoundBinaryTag>> stored = new HashMap<>();
        var folder =
                TestWorlds.regionFolder(TestWorlds.find(name).orElseThrow()).resolveSibling("entities");
        for (var chunk : PlainAnvil.read(folder).entrySet()) {
            ListBinaryTag entities = PlainAnvil.tree(chunk.getValue()).getList("Entities");
            stored.put(
                    chunk.getKey(),
                    entities.stream().map(CompoundBinaryTag.class::cast).toList());
        }
        List<CompoundBinaryTag> expected = stored.values().stream()
                .flatMap(List::stream)
                .filter(tag -> tag.getString("id").matches(".*(display|interaction|frame|painting|armor_stand)"))
                .toList();
        // The lobby has bats and chickens alone.
        assertThat(expected).hasSize(name.startsWith("lobby") ? 0 : 139);
        TestWorlds.copy(
                TestWorlds.find(name).orElseThrow(), data.resolve("worlds").resolve(name));
        RemoteWorld world = network.shard("a").world(name).readOnly();
        assertThat(world.entities())
                .containsExactlyInAnyOrderElementsOf(
                        stored.values().stream().flatMap(List::stream).toList());
        InstanceContainer instance = network.over(world.withEntities().loader());

        try (Log log = new Log()) {
            stored.keySet().forEach(pos -> instance.loadChunk(pos.x(), pos.z()).join());
            awaitDecorations(instance, expected.size());
            await().until(() -> log.count(name.startsWith("lobby") ? "minecraft:bat" : "minecraft:villager") == 1);
            assertThat(log.count("spawned without")).isZero();
        }

        try (PacketViewer viewer = new PacketViewer(instance, new Pos(0, 0, 0))) {
            for (CompoundBinaryTag tag : expected) {
                ListBinaryTag at = tag.getList("Pos");
                Pos pos = new Pos(at.getDouble(0), at.getDouble(1), at.getDouble(2));
                Entity entity = instance.getEntities().stream()
                        .filter(each ->
                                each instanceof Decoration && each.getPosition().samePoint(pos))
                        .findFirst()
                        .orElseThrow();
                if (!entity.isViewer(viewer.player)) viewer.player.teleport(pos).join();
                await().pollDelay(Duration.ZERO).until(() -> entity.isViewer(viewer.player));
                assertShownAsStored(viewer, entity.getEntityId(), tag, pos);
            }
        }
    }

    private static void assertShownAsStored(PacketViewer viewer, int id, CompoundBinaryTag tag, Pos pos) {
        SpawnEntityPacket spawn = viewer.sent(SpawnEntityPacket.class).stream()
                .filter(packet -> packet.entityId() == id)
                .findFirst()
                .orElseThrow();
        assertThat(spawn.type().key().asString()).isEqualTo(tag.getString("id"));
        Vec told = tag.contains("TileX")
                ? new Vec(tag.getInt("TileX"), tag.getInt("TileY"), tag.getInt("TileZ"))
                : pos.asVec();
        assertThat(spawn.position().asVec()).isEqualTo(told);
        assertThat(Math.floorMod(
                        Math.round(
                                spawn.position().yaw() - tag.getList("Rotation").getFloat(0)),
                        360))
                .isZero();
        if (tag.contains("variant")) {
            assertThat(spawn.data()).isEqualTo(List.of(3, 4, 2, 5).get(tag.getInt("facing")));
            // Minestom may leave out its default.
            if (!tag.getString("variant").equals("minecraft:kebab"))
                assertThat(((RegistryKey<?>) value(viewer, spawn, MetadataDef.Painting.VARIANT)).key())
                        .isEqualTo(Key.key(tag.getString("variant")));
        } else if (tag.contains("Item")) {
            assertThat(spawn.data()).isEqualTo(tag.getInt("Facing"));
            ItemStack item = (ItemStack) value(viewer, spawn, MetadataDef.ItemFrame.ITEM);
            assertThat(item.material().key().asString())
                    .isEqualTo(tag.getCompound("Item").getString("id"));
            assertThat(item.toItemNBT(MinecraftServer.process())
                            .getCompound("components")
                            .keySet())
                    .isEqualTo(tag.getCompound("Item").getCompound("components").keySet());
        }
    }

    @Test
    void displaysArriveWithTheirTextItemAndTransformationOnTheirVehicle() throws IOException {
        InstanceContainer instance = network.over(ChunkLoader.noop());
        try (PacketViewer viewer = new PacketViewer(instance, new Pos(0, 0, 0))) {
            decorate(instance, """
                    {id:'minecraft:block_display',Pos:[1.5d,2d,3.5d],Rotation:[90f,0f],UUID:[I;0,0,0,1],
                     block_state:{Name:'minecraft:oak_log',Properties:{axis:'x'}},
                     transformation:{translation:[1f,2f,3f],scale:[2f,2f,0.5f],
                                     left_rotation:[0f,1f,0f,0f],right_rotation:[0f,0f,0f,1f]},
                     Passengers:[
                      {id:'minecraft:text_display',Pos:[1.5d,2d,3.5d],Rotation:[45f,10f],fall_distance:0d,
                       text:{text:'Welcome',color:'gold',extra:['!']},billboard:'center'},
                      {id:'minecraft:item_display',Pos:[1.5d,2d,3.5d],item:{id:'minecraft:diamond',count:2},
                       Passengers:[{id:'minecraft:interaction',Pos:[1.5d,2d,3.5d],width:3f}]}]}""");
            await().until(() -> viewer.sent(SetPassengersPacket.class).size() >= 2);

            SpawnEntityPacket block = spawn(viewer, EntityType.BLOCK_DISPLAY);
            SpawnEntityPacket text = spawn(viewer, EntityType.TEXT_DISPLAY);
            SpawnEntityPacket item = spawn(viewer, EntityType.ITEM_DISPLAY);
            SpawnEntityPacket interaction = spawn(viewer, EntityType.INTERACTION);
            assertThat(block.position()).isEqualTo(new Pos(1.5, 2, 3.5, 90, 0));
            assertThat(block.uuid()).isNotEqualTo(new UUID(0, 1));
            assertThat(value(viewer, block, MetadataDef.BlockDisplay.DISPLAYED_BLOCK_STATE))
                    .isEqualTo(Block.OAK_LOG.withProperty("axis", "x"));
            assertThat(value(viewer, block, MetadataDef.Display.TRANSLATION)).isEqualTo(new Vec(1, 2, 3));
            assertThat(value(viewer, block, MetadataDef.Display.SCALE)).isEqualTo(new Vec(2, 2, 0.5));
            assertThat(value(viewer, block, MetadataDef.Display.ROTATION_LEFT)).isEqualTo(new float[] {0, 1, 0, 0});
            assertThat(text.position()).isEqualTo(new Pos(1.5, 2, 3.5, 45, 10));
            assertThat(value(viewer, text, MetadataDef.TextDisplay.TEXT))
                    .isEqualTo(Component.text("Welcome", NamedTextColor.GOLD).append(Component.text("!")));
            assertThat(value(viewer, item, MetadataDef.ItemDisplay.DISPLAYED_ITEM))
                    .isEqualTo(ItemStack.of(Material.DIAMOND, 2));
            assertThat(value(viewer, interaction, MetadataDef.Interaction.WIDTH))
                    .isEqualTo(3f);
            assertThat(viewer.sent(SetPassengersPacket.class))
                    .contains(
                            new SetPassengersPacket(block.entityId(), List.of(text.entityId(), item.entityId())),
                            new SetPassengersPacket(item.entityId(), List.of(interaction.entityId())));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "text:'{\"text\":\"Hi\",\"color\":\"red\",\"extra\":[\"!\",{\"text\":\"?\",\"bold\":true}]}'",
                "text:'[{\"text\":\"Hi\",\"color\":\"red\"},\"!\",{\"text\":\"?\",\"bold\":true}]'",
                "fall_distance:0d,text:{text:'Hi',color:'red',extra:[{'':'!'},{text:'?',bold:1b}]}"
            })
    void textOfEachFormIsShownAlike(String form) throws IOException {
        InstanceContainer instance = network.over(ChunkLoader.noop());
        decorate(instance, "{id:'minecraft:text_display'," + HERE + "," + form + "}");
        awaitDecorations(instance, 1);
        try (PacketViewer viewer = new PacketViewer(instance, new Pos(0, 0, 0))) {
            assertThat(value(viewer, spawn(viewer, EntityType.TEXT_DISPLAY), MetadataDef.TextDisplay.TEXT))
                    .isEqualTo(Component.text("Hi", NamedTextColor.RED)
                            .append(Component.text("!"))
                            .append(Component.text("?").decorate(TextDecoration.BOLD)));
        }
    }

    @Test
    void theFormsOfOneEighteenAndOfTodayAreRead() throws IOException {
        InstanceContainer instance = network.over(ChunkLoader.noop());
        decorate(
                instance,
                "{id:'minecraft:painting',Pos:[0d,2d,3.03d],TileX:-1,TileY:1,TileZ:3,Facing:1b,Motive:'minecraft:wither'}",
                "{id:'minecraft:glow_item_frame'," + HERE + ",block_pos:[I;1,2,3],Facing:1b,Item:{id:'minecraft:map'}}",
                "{id:'minecraft:item_frame'," + HERE
                        + ",Item:{id:'minecraft:grass',Count:1b,tag:{display:{Name:'{\"text\":\"Lawn\"}'}}}}",
                "{id:'minecraft:armor_stand'," + HERE + ",CustomName:'{\"text\":\"Bob\"}',Pose:{Head:[1f,2f,3f]},"
                        + "ArmorItems:[{},{},{},{id:'minecraft:iron_helmet',Count:1b}]}");
        awaitDecorations(instance, 4);
        try (PacketViewer viewer = new PacketViewer(instance, new Pos(0, 0, 0))) {
            SpawnEntityPacket painting = spawn(viewer, EntityType.PAINTING);
            assertThat(painting.position()).isEqualTo(new Pos(-1, 1, 3));
            assertThat(painting.data()).isEqualTo(4);
            assertThat(spawn(viewer, EntityType.GLOW_ITEM_FRAME).position()).isEqualTo(new Pos(1, 2, 3));
            assertThat(value(viewer, spawn(viewer, EntityType.ITEM_FRAME), MetadataDef.ItemFrame.ITEM))
                    .isEqualTo(ItemStack.of(Material.SHORT_GRASS)
                            .with(DataComponents.CUSTOM_NAME, Component.text("Lawn")));
            SpawnEntityPacket stand = spawn(viewer, EntityType.ARMOR_STAND);
            assertThat(value(viewer, stand, MetadataDef.CUSTOM_NAME)).isEqualTo(Component.text("Bob"));
            assertThat(value(viewer, stand, MetadataDef.ArmorStand.HEAD_ROTATION))
                    .isEqualTo(new Vec(1, 2, 3));
            assertThat(viewer.sent(EntityEquipmentPacket.class))
                    .contains(new EntityEquipmentPacket(
                            stand.entityId(), Map.of(EquipmentSlot.HELMET, ItemStack.of(Material.IRON_HELMET))));

            Entity standing = instance.getEntityById(stand.entityId());
            for (int tick = 0; tick < 100; tick++) standing.tick(tick);
            assertThat(standing.getPosition()).isEqualTo(new Pos(1.5, 2, 3.5));
        }
    }

    @Test
    void decorationGoesWithItsChunkAndNeverComesTwice() throws IOException {
        InstanceContainer instance = network.over(ChunkLoader.noop());
        try (PacketViewer viewer = new PacketViewer(instance, new Pos(40, 0, 0))) {
            String stack = "{id:'minecraft:armor_stand'," + HERE + ",Passengers:[" + STAND + "]}";
            decorate(instance, stack);
            decorate(instance, stack);
            for (int round = 0; round < 200; round++) {
                instance.unloadChunk(instance.getChunk(0, 0));
                assertThat(decorations(instance)).isEmpty();
                Chunk chunk = instance.loadChunk(0, 0).join();
                MinecraftServer.getGlobalEventHandler().call(new InstanceChunkLoadEvent(instance, chunk));
                if (round % 40 == 39) awaitDecorations(instance, 2);
            }
            instance.unloadChunk(0, 0);

            assertThat(decorations(instance)).isEmpty();
            assertThat(viewer.sent(DestroyEntitiesPacket.class).stream().flatMap(packet -> packet.entityIds().stream()))
                    .containsAll(viewer.sent(SpawnEntityPacket.class).stream()
                            .map(SpawnEntityPacket::entityId)
                            .toList());
        }
    }

    @Test
    void aMalformedTagCostsItselfAloneAndIsNamedOnce() throws IOException {
        InstanceContainer instance = network.over(ChunkLoader.noop());
        try (Log log = new Log()) {
            decorate(
                    instance,
                    "{}",
                    "{id:7,Passengers:3}",
                    "{id:'minecraft:armor_stand'}",
                    "{id:'minecraft:armor_stand',Pos:['a','b','c']}",
                    "{id:'minecraft:armor_stand',Pos:[900d,0d,0d]}",
                    "{id:'minecraft:painting'," + HERE + ",variant:'No such\\\\'}",
                    "{id:'minecraft:item_display'," + HERE + ",transformation:{scale:[1f]}}",
                    "{id:'minecraft:cow'," + HERE + "}",
                    "{id:'minecraft:cow'," + HERE + ",Passengers:[" + STAND + "]}",
                    "{id:'minecraft:text_display'," + HERE + ",text:{color:3}}",
                    "{id:'minecraft:item_frame'," + HERE + ",Item:{id:'minecraft:stick',components:{"
                            + "'minecraft:item_model':'a:b','mod:magic':1,"
                            + "'minecraft:trim':{material:'mod:tin',pattern:'mod:dots'}}}}");
            awaitDecorations(instance, 3);

            for (String said : List.of(
                    "minecraft:cow is not spawned",
                    "without an id",
                    "has no Pos",
                    "Pos is not a list of 3",
                    "outside the chunk",
                    "no painting",
                    "scale is not a list of 3",
                    "without its text",
                    "without its item's mod:magic"))
                assertThat(log.count(said)).as(said).isEqualTo(1);
        }
        assertThat(instance.getChunks()).hasSize(1);
        try (PacketViewer viewer = new PacketViewer(instance, new Pos(0, 0, 0))) {
            assertThat(value(viewer, spawn(viewer, EntityType.ITEM_FRAME), MetadataDef.ItemFrame.ITEM))
                    .isEqualTo(ItemStack.of(Material.STICK).with(DataComponents.ITEM_MODEL, "a:b"));
        }
    }

    @Test
    void tagsThatCannotBeFetchedBreakNoLoadAndAreAskedForAgainWithTheNext() throws IOException {
        InstanceContainer instance = network.over(ChunkLoader.noop());
        List<CompoundBinaryTag> tags = List.of(TagStringIO.tagStringIO().asCompound(STAND));
        AtomicInteger calls = new AtomicInteger();
        Decorations.attach(instance, "away", _ -> {
            if (calls.getAndIncrement() == 0) throw new IllegalStateException("The server is away");
            return tags;
        });
        Chunk bare = instance.loadChunk(0, 0).join();
        await().until(() -> calls.get() == 1);

        instance.unloadChunk(bare);
        instance.loadChunk(0, 0).join();

        awaitDecorations(instance, 1);
    }

    @Test
    void decorationKeepsNoChunkFromGoingIdle() throws IOException {
        LiveInstance live = network.ticking(network.shard("a", shard -> shard.unloadIdleAfter(Duration.ofMillis(300)))
                .world("w")
                .createInstance());
        decorate(live, STAND);
        await().until(() ->
                live.loadChunk(0, 0).join() != null && decorations(live).size() == 1);

        await().until(() -> live.getChunks().isEmpty());

        assertThat(decorations(live)).isEmpty();
    }

    private static void decorate(InstanceContainer instance, String... snbt) throws IOException {
        List<CompoundBinaryTag> tags = new ArrayList<>();
        for (String each : snbt) tags.add(TagStringIO.tagStringIO().asCompound(each));
        Decorations.attach(instance, instance.getUuid().toString(), pos -> pos.equals(ORIGIN) ? tags : List.of());
        instance.loadChunk(0, 0).join();
    }

    /** Under the monitor, so that no vehicle is half seated. */
    private static List<Entity> decorations(InstanceContainer instance) {
        synchronized (instance) {
            return Set.copyOf(instance.getEntities()).stream()
                    .filter(Decoration.class::isInstance)
                    .toList();
        }
    }

    private static void awaitDecorations(InstanceContainer instance, int count) {
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(decorations(instance)).hasSize(count));
    }

    private static SpawnEntityPacket spawn(PacketViewer viewer, EntityType type) {
        List<SpawnEntityPacket> spawns = viewer.sent(SpawnEntityPacket.class).stream()
                .filter(packet -> packet.type().equals(type))
                .toList();
        assertThat(spawns).hasSize(1);
        return spawns.getFirst();
    }

    /** As it is read back from the packet's bytes. */
    private static Object value(PacketViewer viewer, SpawnEntityPacket entity, MetadataDef.Entry<?> entry) {
        EntityMetaDataPacket sent = viewer.sent(EntityMetaDataPacket.class).stream()
                .filter(packet -> packet.entityId() == entity.entityId())
                .findFirst()
                .orElseThrow();
        byte[] bytes = NetworkBuffer.makeArray(EntityMetaDataPacket.SERIALIZER, sent, MinecraftServer.process());
        return NetworkBuffer.wrap(bytes, 0, bytes.length, MinecraftServer.process())
                .read(EntityMetaDataPacket.SERIALIZER)
                .entries()
                .get(entry.index())
                .value();
    }

    /** What is logged while it is open. */
    static final class Log implements AutoCloseable {
        private final PrintStream out = System.out, err = System.err;
        private final ByteArrayOutputStream text = new ByteArrayOutputStream();

        Log() {
            PrintStream both = new PrintStream(text, true, StandardCharsets.UTF_8);
            System.setOut(both);
            System.setErr(both);
        }

        long count(String words) {
            return text.toString(StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> line.contains(words))
                    .count();
        }

        @Override
        public void close() {
            System.setOut(out);
            System.setErr(err);
            out.print(text.toString(StandardCharsets.UTF_8));
        }
    }
}
