debian tinyproxy-bin
