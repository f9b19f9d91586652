import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServer;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/**
 * Serves the catalog and the adapter of Iceberg's RESTCatalogServer on loopback, as its own start() binds every
 * interface. The arguments are NAME=VALUE properties. It prints its address, and ends when its input does.
 */
public class RestCatalogServer {
  public static void main(String[] arguments) throws Exception {
    Map<String, String> properties = new HashMap<>();
    for (String argument : arguments) properties.put(argument.split("=", 2)[0], argument.split("=", 2)[1]);
    var create = RESTCatalogServer.class.getDeclaredConstructor(Map.class);
    var backend = RESTCatalogServer.class.getDeclaredMethod("initializeBackendCatalog");
    var adapt = Class.forName("org.apache.iceberg.rest.RESTServerCatalogAdapter").getDeclaredConstructors()[0];
    create.setAccessible(true);
    backend.setAccessible(true);
    adapt.setAccessible(true);
    var adapter = (RESTCatalogAdapter) adapt.newInstance(backend.invoke(create.newInstance(properties)));

    var handler = new ServletContextHandler();
    handler.addServlet(new ServletHolder(new RESTCatalogServlet(adapter)), "/*");
    var server = new Server(new InetSocketAddress("127.0.0.1", 0));
    server.setHandler(handler);
    server.start();
    System.out.println(server.getURI());
    System.in.readAllBytes();
    System.exit(0);
  }
}
