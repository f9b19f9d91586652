import com.fasterxml.jackson.databind.ObjectMapper;
import com.linecorp.armeria.server.Server;
import com.linecorp.armeria.server.ServerPort;
import io.unitycatalog.server.UnityCatalogServer;
import io.unitycatalog.server.model.TemporaryCredentials;
import io.unitycatalog.server.service.credential.CloudCredentialVendor;
import io.unitycatalog.server.service.credential.CredentialContext;
import io.unitycatalog.server.utils.ServerProperties;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;

/** Runs Unity Catalog on a port of 127.0.0.1, until its standard input ends. */
public class UnityServer {
  public static void main(String[] args) throws Exception {
    int port = Integer.parseInt(args[0]);
    ServerProperties properties = new ServerProperties("server.properties");
    UnityCatalogServer unity =
        UnityCatalogServer.builder()
            .port(port)
            .serverProperties(properties)
            .credentialOperations(new FileVendor(properties))
            .build();
    // The server has no setting for its address, and would listen on every interface.
    Server server = (Server) field(UnityCatalogServer.class, "server").get(unity);
    for (ServerPort listener : server.config().ports()) {
      field(ServerPort.class, "localAddress").set(listener, new InetSocketAddress("127.0.0.1", port));
    }
    unity.start();
    System.out.println("Listening on " + server.activePorts().keySet());
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  /** Stands in for the clouds' token services: a table in a store gets what vended.json holds at the time. */
  private static class FileVendor extends CloudCredentialVendor {
    FileVendor(ServerProperties properties) {
      super(properties);
    }

    @Override
    public TemporaryCredentials vendCredential(CredentialContext context) {
      if (context.getLocations().get(0).toString().startsWith("file:")) return new TemporaryCredentials();
      try {
        return new ObjectMapper().readValue(new File("vended.json"), TemporaryCredentials.class);
      } catch (IOException cause) {
        throw new UncheckedIOException(cause);
      }
    }
  }
}
