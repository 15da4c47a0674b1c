CC = mpicc
CFLAGS = -Wall -Werror

run: hello
	mpiexec -np 2 ./hello

hello: hello.o
