// The far end and the load for relay.py. Usage: relay_load PROXY bulk|open|idle COUNT.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strconv"
	"sync"
	"time"
)

const clients = 32

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func serve(handle func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			go func(conn net.Conn) { handle(conn); conn.Close() }(must(listener.Accept()))
		}
	}()
	return listener.Addr().String()
}

func echo(conn net.Conn) {
	one := make([]byte, 1)
	for _, err := conn.Read(one); err == nil; _, err = conn.Read(one) {
		conn.Write(one)
	}
}

// A tunnel counts once a byte has gone through it and back.
func tunnel(proxy, target string) net.Conn {
	conn := must(net.Dial("tcp", proxy))
	conn.SetDeadline(time.Now().Add(2 * time.Minute))
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n", target, target)
	head := make([]byte, 0, 512)
	for !bytes.HasSuffix(head, []byte("\r\n\r\n")) && len(head) < cap(head) {
		head = head[:len(head)+must(conn.Read(head[len(head):cap(head)]))]
	}
	if !bytes.Contains(head[:13], []byte(" 200 ")) {
		log.Fatalf("the proxy answered %q", head)
	}
	must(conn.Write([]byte("x")))
	must(io.ReadFull(conn, head[:1]))
	return conn
}

func bulk(proxy string, mebibytes int) {
	conn := tunnel(proxy, serve(func(conn net.Conn) {
		block := make([]byte, 1<<20)
		must(conn.Read(block[:1]))
		must(conn.Write(block[:1]))
		for range mebibytes {
			must(conn.Write(block))
		}
	}))
	block := make([]byte, 1<<20)
	for range mebibytes {
		must(io.ReadFull(conn, block))
	}
}

func open(proxy string, count int, then func(net.Conn)) {
	target := serve(echo)
	var group sync.WaitGroup
	for first := range clients {
		group.Go(func() {
			for n := first; n < count; n += clients {
				then(tunnel(proxy, target))
			}
		})
	}
	group.Wait()
}

func main() {
	proxy, count, start := os.Args[1], must(strconv.Atoi(os.Args[3])), time.Now()
	held := make(chan net.Conn, count)
	switch os.Args[2] {
	case "bulk":
		bulk(proxy, count)
	case "open":
		open(proxy, count, func(conn net.Conn) { conn.Close() })
	case "idle":
		open(proxy, count, func(conn net.Conn) { held <- conn })
	}
	fmt.Println(time.Since(start).Seconds())
	// Idle tunnels stay until standard input ends, and must then still work.
	io.Copy(io.Discard, os.Stdin)
	close(held)
	for conn := range held {
		must(conn.Write([]byte("x")))
		must(conn.Read(make([]byte, 1)))
	}
}
