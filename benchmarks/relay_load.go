// The far end and the load for the relay's benchmarks. Usage: relay_load PROXY|none bulk|lean|open|idle COUNT [FAR_END].
// With FAR_END it serves on that address, and PROXY is one in TCP mode, which leads there without a CONNECT.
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
	"syscall"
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
	address := "127.0.0.1:0"
	if len(os.Args) > 4 {
		address = os.Args[4]
	}
	listener := must(net.Listen("tcp", address))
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
	var conn net.Conn
	if proxy == "none" {
		conn = must(net.Dial("tcp", target))
	} else if len(os.Args) > 4 {
		conn = must(net.Dial("tcp", proxy))
	} else {
		conn = connect(proxy, target)
	}
	conn.SetDeadline(time.Now().Add(2 * time.Minute))
	must(conn.Write([]byte("x")))
	must(io.ReadFull(conn, make([]byte, 1)))
	return conn
}

func connect(proxy, target string) net.Conn {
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

// As bulk, but neither end copies a byte: one sends a file's pages, and the other discards in the kernel.
func lean(proxy string, mebibytes int) {
	file := must(os.CreateTemp("", "block"))
	os.Remove(file.Name())
	block := make([]byte, 1<<20)
	must(file.Write(block))
	conn := tunnel(proxy, serve(func(conn net.Conn) {
		must(conn.Read(block[:1]))
		must(conn.Write(block[:1]))
		for range mebibytes {
			must(file.Seek(0, io.SeekStart))
			must(conn.(*net.TCPConn).ReadFrom(file))
		}
	}))
	socket := must(conn.(*net.TCPConn).SyscallConn())
	for left := mebibytes << 20; left > 0; {
		must(0, socket.Read(func(fd uintptr) bool {
			size, _, err := syscall.Recvfrom(int(fd), block, syscall.MSG_TRUNC)
			if err == syscall.EAGAIN {
				return false
			}
			if must(size, err) == 0 {
				log.Fatal("the tunnel ended early")
			}
			left -= size
			return true
		}))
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
	case "lean":
		lean(proxy, count)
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
