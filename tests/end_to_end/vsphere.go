// govmomi, the library of vSphere's cloud provider and CSI driver, at both ends of a call.
//
//	vsphere serve ADDRESS:PORT CERTIFICATE KEY    a simulated vCenter
//	vsphere list VCENTER CA URL                   prints its virtual machines, then fetches URL
package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func serve(address, certificate, key string) {
	pair, err := tls.LoadX509KeyPair(certificate, key)
	check(err)
	model := simulator.VPX()
	check(model.Create())
	model.Service.Listen = &url.URL{Host: address}
	model.Service.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	model.Service.NewServer()
	fmt.Println("listening")
	select {}
}

func list(vcenter, ca, other string) {
	ctx := context.Background()
	transport := soap.NewClient(&url.URL{Scheme: "https", Host: vcenter, Path: vim25.Path}, false)
	check(transport.SetRootCAs(ca))
	client, err := vim25.NewClient(ctx, transport)
	check(err)
	check(session.NewManager(client).Login(ctx, simulator.DefaultLogin))
	machines, err := find.NewFinder(client).VirtualMachineList(ctx, "/DC0/vm/*")
	check(err)
	for _, machine := range machines {
		fmt.Println(machine.Name())
	}
	response, err := http.Get(other)
	check(err)
	fmt.Println(response.Status)
}

func main() {
	map[string]func(string, string, string){"serve": serve, "list": list}[os.Args[1]](os.Args[2], os.Args[3], os.Args[4])
}
