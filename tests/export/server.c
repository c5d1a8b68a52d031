/* Serves an export with TensorFlow's C library and no Python. libtensorflow.py builds and calls it.

   server FOLDER. Requests come on stdin until it ends, with white space between their parts:

       the summary's tensor, the score's tensor, the number of inputs, the number of rows
       for each input: its tensor, and a value for each row

   A tensor is OPERATION:INDEX, as in the signature, and a string is LENGTH:BYTES.
   Each row's answer is a line on stdout: the score, a space, and the summary. */

#include <stdio.h>
#include <stdlib.h>

#include <tensorflow/c/c_api.h>

enum { MOST_INPUTS = 4 };

static void check(int holds, const char *problem) {
    if (!holds) {
        fprintf(stderr, "%s\n", problem);
        exit(1);
    }
}

static TF_Output read_tensor_name(TF_Graph *graph) {
    char name[256];
    TF_Output tensor;
    check(scanf(" %255[^:]:%d", name, &tensor.index) == 2, "expected a tensor's name");
    tensor.oper = TF_GraphOperationByName(graph, name);
    check(tensor.oper != NULL, "the graph has no such tensor");
    return tensor;
}

static void read_string(TF_TString *string) {
    size_t length;
    check(scanf("%zu:", &length) == 1, "expected a string's length");
    TF_TString_Init(string);
    check(fread(TF_TString_ResizeUninitialized(string, length), 1, length, stdin) == length, "a string is cut");
}

static TF_Tensor *read_values(TF_DataType type, int64_t rows) {
    size_t size = type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type);
    TF_Tensor *tensor = TF_AllocateTensor(type, &rows, 1, rows * size);
    void *values = TF_TensorData(tensor);
    for (int64_t row = 0; row < rows; row++) {
        if (type == TF_STRING)
            read_string((TF_TString *)values + row);
        else if (type == TF_INT32)
            check(scanf("%d", (int32_t *)values + row) == 1, "expected an integer");
        else
            check(type == TF_FLOAT && scanf("%f", (float *)values + row) == 1, "expected a float");
    }
    return tensor;
}

/* The process is short-lived, so nothing is freed. */
static void answer(TF_Session *session, TF_Graph *graph, TF_Status *status) {
    TF_Output inputs[MOST_INPUTS], outputs[2];
    TF_Tensor *given[MOST_INPUTS], *results[2];
    int count, rows;
    outputs[0] = read_tensor_name(graph);
    outputs[1] = read_tensor_name(graph);
    check(scanf("%d %d", &count, &rows) == 2 && count <= MOST_INPUTS, "expected the inputs and rows");
    for (int input = 0; input < count; input++) {
        inputs[input] = read_tensor_name(graph);
        given[input] = read_values(TF_OperationOutputType(inputs[input]), rows);
    }
    TF_SessionRun(session, NULL, inputs, given, count, outputs, results, 2, NULL, 0, NULL, status);
    check(TF_GetCode(status) == TF_OK, TF_Message(status));

    const TF_TString *summaries = TF_TensorData(results[0]);
    const float *scores = TF_TensorData(results[1]);
    for (int64_t row = 0; row < TF_Dim(results[0], 0); row++) {
        printf("%.9g ", scores[row]);
        fwrite(TF_TString_GetDataPointer(summaries + row), 1, TF_TString_GetSize(summaries + row), stdout);
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    check(argc == 2, "usage: server FOLDER");
    const char *tag = "serve";
    TF_Graph *graph = TF_NewGraph();
    TF_Status *status = TF_NewStatus();
    TF_Session *session =
        TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, argv[1], &tag, 1, graph, NULL, status);
    check(TF_GetCode(status) == TF_OK, TF_Message(status));
    for (char next; scanf(" %c", &next) == 1;) {
        ungetc(next, stdin);
        answer(session, graph, status);
    }
    return 0;
}
