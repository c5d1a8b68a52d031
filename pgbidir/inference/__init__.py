"""A trained model put to use: joins the network and the searches."""
