package dev.chunkyard.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.chunkyard.testkit.Terrain;
import dev.chunkyard.v1.AcquireRequest;
import dev.chunkyard.v1.ClaimServiceGrpc;
import dev.chunkyard.v1.DimensionName;
import dev.chunkyard.v1.WorldName;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Walks every RPC that the server registers. A new one must need admin, or be named here and in docs/security.md. */
class EveryRpcTest {
    private static final Set<String> READ = Set.of(
            "Load",
            "BatchLoad",
            "LoadAll",
            "Watch",
            "GetWorld",
            "ListWorlds",
            "ListClaims",
            "ListSnapshots",
            "InspectWorld",
            "InspectChunk",
            "FindBlocks",
            "ListFiles",
            "GetFile",
            "LoadEntities",
            "GetManifest",
            "Verify");
    private static final Set<String> WRITE =
            Set.of("Save", "BatchSave", "CreateWorld", "CreateDimension", "Acquire", "Renew", "Release");
    /** These answer anyone with a token, and leave out the worlds that it may not read. */
    private static final Set<String> FILTERED = Set.of("ListWorlds");

    private static final String WORLD = "survival";

    private static TestServer test;
    private static long claim;

    private record Reply(Status status, List<Object> answers) {}

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        Terrain.write(folder.resolve("data/worlds/" + WORLD), 1, Terrain::flat);
        Path tokens = Files.writeString(folder.resolve("tokens.yaml"), """
                tokens:
                  - {name: elsewhere, token: admin-of-other-worlds, admin: [lobby, "survival-*"]}
                  - {name: reader, token: reader-of-all-worlds, read: "*"}
                  - {name: writer, token: writer-of-all-worlds, write: "*"}
                """);
        test = new TestServer(folder.resolve("data"), "tokens-file", tokens);
        claim = ClaimServiceGrpc.newBlockingStub(test.shard("writer-of-all-worlds"))
                .acquire(AcquireRequest.newBuilder()
                        .setDimension(DimensionName.newBuilder()
                                .setWorld(WorldName.newBuilder().setName(WORLD)))
                        .setLeaseMillis(600_000)
                        .build())
                .getGranted()
                .getToken();
    }

    @AfterAll
    static void stop() throws IOException {
        test.close();
    }

    static Stream<Named<MethodDescriptor<?, ?>>> guarded() {
        return methods().filter(method -> !service(method).equals(HealthGrpc.SERVICE_NAME));
    }

    static Stream<Named<MethodDescriptor<?, ?>>> health() {
        return methods().filter(method -> service(method).equals(HealthGrpc.SERVICE_NAME));
    }

    static Stream<Named<MethodDescriptor<?, ?>>> ours() {
        return methods().filter(method -> service(method).startsWith("chunkyard."));
    }

    @ParameterizedTest
    @MethodSource("guarded")
    void needsAToken(MethodDescriptor<?, ?> method) {
        for (String token : new String[] {null, "", "writer-of-all-worldz", "writer-of-all-world"}) {
            Reply reply = call(method, token, WORLD);
            assertThat(reply.status().getCode()).isEqualTo(Status.Code.UNAUTHENTICATED);
            assertThat(reply.answers()).isEmpty();
        }
    }

    @ParameterizedTest
    @MethodSource("health")
    void healthNeedsNone(MethodDescriptor<?, ?> method) {
        assertThat(call(method, null, "").answers()).isNotEmpty();
    }

    @ParameterizedTest
    @MethodSource("ours")
    void refusesATokenForOtherWorlds(MethodDescriptor<?, ?> method) {
        Reply reply = call(method, "admin-of-other-worlds", WORLD);
        if (!FILTERED.contains(method.getBareMethodName())) assertDenied(reply, true);
        assertThat(reply.answers().toString()).doesNotContain(WORLD);
    }

    @ParameterizedTest
    @MethodSource("ours")
    void tellsSuchATokenOfNoWorldWhenAskedAboutNoneOrAMissingOne(MethodDescriptor<?, ?> method) {
        for (String name : List.of("", "survival-missing")) {
            assertThat(call(method, "admin-of-other-worlds", name, 0).toString().replace("survival-missing", ""))
                    .doesNotContain(WORLD);
        }
    }

    @ParameterizedTest
    @MethodSource("ours")
    void needsExactlyItsScope(MethodDescriptor<?, ?> method) {
        boolean read = READ.contains(method.getBareMethodName());
        assertDenied(call(method, "reader-of-all-worlds", WORLD), !read);
        assertDenied(call(method, "writer-of-all-worlds", WORLD), !read && !WRITE.contains(method.getBareMethodName()));
    }

    private static void assertDenied(Reply reply, boolean denied) {
        assertThat(reply.status().getCode() == Status.Code.PERMISSION_DENIED)
                .as("denied, given %s", reply)
                .isEqualTo(denied);
        assertThat(reply.status().getCode()).isNotIn(Status.Code.UNAUTHENTICATED, Status.Code.INTERNAL);
    }

    private static Stream<Named<MethodDescriptor<?, ?>>> methods() {
        return test.server.services().stream()
                .flatMap(service -> service.getMethods().stream())
                .map(ServerMethodDefinition::getMethodDescriptor)
                .map(method -> Named.of(method.getFullMethodName(), method));
    }

    private static String service(Named<MethodDescriptor<?, ?>> method) {
        return method.getPayload().getServiceName();
    }

    private static Reply call(MethodDescriptor<?, ?> method, String token, String text) {
        return call(method, token, text, claim);
    }

    /** Sends one request, and waits for the call's end or a stream's first answer. */
    @SuppressWarnings("unchecked")
    private static <Q, A> Reply call(MethodDescriptor<Q, A> method, String token, String text, long number) {
        var prototype = (Message)
                ((MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller()).getMessagePrototype();
        ClientCall<Q, A> call =
                test.shard(token).newCall(method, CallOptions.DEFAULT.withDeadlineAfter(30, TimeUnit.SECONDS));
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        call.start(
                new ClientCall.Listener<>() {
                    private final List<Object> answers = new ArrayList<>();

                    @Override
                    public void onMessage(A answer) {
                        answers.add(answer);
                        if (!method.getType().serverSendsOneMessage()) reply.complete(new Reply(Status.OK, answers));
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        reply.complete(new Reply(status, answers));
                    }
                },
                new Metadata());
        call.request(1);
        call.sendMessage((Q) fill(prototype.newBuilderForType(), text, number));
        call.halfClose();
        try {
            return reply.join();
        } finally {
            call.cancel("done", null);
        }
    }

    /** Puts {@code text} wherever a world's name could go, and {@code number} in each list of claims. */
    private static Message fill(Message.Builder message, String text, long number) {
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            if (field.getContainingOneof() != null && message.hasOneof(field.getContainingOneof())) continue;
            if (field.isRepeated()) {
                if (field.getJavaType() == FieldDescriptor.JavaType.LONG) message.addRepeatedField(field, number);
            } else if (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
                message.setField(field, fill(message.newBuilderForField(field), text, number));
            } else if (field.getJavaType() == FieldDescriptor.JavaType.STRING
                    && !Set.of("id", "dimension", "after").contains(field.getName())
                    && !field.getFullName().endsWith("WorldName.snapshot")) {
                message.setField(field, text);
            }
        }
        return message.build();
    }
}
