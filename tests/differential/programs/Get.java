public class Get {
    public static void main(String[] arguments) throws Exception {
        new java.net.URL(arguments[0]).openConnection().getInputStream();
    }
}
